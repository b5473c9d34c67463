//! A patient's rows as a tree of small pages, so that no change reads or writes all of them.
//!
//! Most patients fit one page. A full page splits by the hash of the note id, and its parent keeps
//! a summary of each part: a change, deletions included, touches one page on each level.

use std::convert::Infallible;

use serde::{Deserialize, Serialize};

use super::{Row, stable_hash, summary::Summary};

const PAGE_ROWS: usize = 48;
const FANOUT_BITS: usize = 4;
const FANOUT: usize = 1 << FANOUT_BITS;
const MAX_DEPTH: usize = u64::BITS as usize / FANOUT_BITS;

/// The parts that lead to a page from the patient's first page, whose path is empty.
pub type PagePath = [u8];

/// A page as it is stored.
#[derive(Debug, Serialize, Deserialize)]
pub enum Page {
    Rows(Vec<(String, Row)>),
    Parts(Vec<Summary>),
}

impl Page {
    pub fn entries(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Parts(parts) => parts.iter().map(|part| 1 + part.entries.len()).sum(),
        }
    }
}

/// One patient's stored pages.
pub trait PageSource {
    type Error;

    /// Called the first time that a change reaches the page. May block.
    fn page(&self, path: &PagePath) -> Result<Page, Self::Error>;
}

/// The source of a chart that has only ever been in memory.
pub struct NothingStored;

impl PageSource for NothingStored {
    type Error = Infallible;

    fn page(&self, _: &PagePath) -> Result<Page, Infallible> {
        Ok(Page::Rows(Vec::new()))
    }
}

#[derive(Clone)]
pub(super) struct Node {
    /// None once a row below may have changed.
    summary: Option<Box<Summary>>,
    content: Content,
}

#[derive(Clone)]
enum Content {
    NotLoaded,
    /// Sorted by note id.
    Rows(Vec<(String, Row)>),
    Parts(Vec<Node>),
}

impl From<Page> for Node {
    fn from(page: Page) -> Self {
        let stored =
            |summary| Self { summary: Some(Box::new(summary)), content: Content::NotLoaded };
        let content = match page {
            Page::Rows(rows) => Content::Rows(rows),
            Page::Parts(summaries) => Content::Parts(summaries.into_iter().map(stored).collect()),
        };
        Self { summary: None, content }
    }
}

impl Node {
    /// The note's row, which is empty if the note is new.
    pub fn row<S: PageSource>(
        &mut self,
        note_id: &str,
        path: &mut Vec<u8>,
        source: &S,
    ) -> Result<&mut Row, S::Error> {
        if let Content::NotLoaded = self.content {
            *self = source.page(path)?.into();
        }
        self.summary = None;
        self.split_if_full(path.len());
        match &mut self.content {
            Content::NotLoaded => unreachable!("loaded above"),
            Content::Parts(parts) => {
                let part = part_of(note_id, path.len());
                path.push(part as u8);
                parts[part].row(note_id, path, source)
            }
            Content::Rows(rows) => {
                let found = rows.binary_search_by(|(id, _)| id.as_str().cmp(note_id));
                let index = found.unwrap_or_else(|index| {
                    // Most charts are short, and are held in their millions.
                    rows.reserve_exact(1);
                    rows.insert(index, (note_id.to_owned(), Row::default()));
                    index
                });
                Ok(&mut rows[index].1)
            }
        }
    }

    fn split_if_full(&mut self, depth: usize) {
        if let Content::Rows(rows) = &mut self.content
            && rows.len() >= PAGE_ROWS
            && depth < MAX_DEPTH
        {
            let mut parts = vec![Vec::new(); FANOUT];
            for (note_id, row) in rows.drain(..) {
                parts[part_of(&note_id, depth)].push((note_id, row));
            }
            self.content =
                Content::Parts(parts.into_iter().map(|rows| Page::Rows(rows).into()).collect());
        }
    }

    pub fn load_all<S: PageSource>(
        &mut self,
        path: &mut Vec<u8>,
        source: &S,
    ) -> Result<(), S::Error> {
        if let Content::NotLoaded = self.content {
            self.content = Self::from(source.page(path)?).content;
        }
        if let Content::Parts(parts) = &mut self.content {
            for (index, part) in parts.iter_mut().enumerate() {
                path.push(index as u8);
                part.load_all(path, source)?;
                path.pop();
            }
        }
        Ok(())
    }

    pub fn find(&self, note_id: &str, depth: usize) -> Option<&Row> {
        match &self.content {
            Content::NotLoaded => unreachable!("all pages are loaded before a row is looked for"),
            Content::Parts(parts) => parts[part_of(note_id, depth)].find(note_id, depth + 1),
            Content::Rows(rows) => rows.iter().find(|(id, _)| id == note_id).map(|(_, row)| row),
        }
    }

    pub fn each_row<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Row)) {
        match &self.content {
            Content::NotLoaded => unreachable!("all pages are loaded before all rows are read"),
            Content::Parts(parts) => parts.iter().for_each(|part| part.each_row(visit)),
            Content::Rows(rows) => {
                rows.iter().filter(|(_, row)| !row.is_empty()).for_each(|(id, row)| visit(id, row));
            }
        }
    }

    /// Brings the summary up to date.
    pub fn summarise(&mut self) {
        if self.summary.is_some() {
            return;
        }
        let summary = if let Content::Parts(parts) = &mut self.content {
            parts.iter_mut().for_each(Self::summarise);
            Summary::of_parts(parts.iter().map(Self::summary))
        } else {
            let mut notes = Vec::new();
            self.each_row(&mut |id, row| row.each_counted(|it| notes.push((id, it.facts()))));
            Summary::of_notes(&notes)
        };
        self.summary = Some(Box::new(summary));
    }

    pub fn summary(&self) -> &Summary {
        self.summary.as_ref().expect("summarised since the last change")
    }

    /// Hands over every page that was loaded or made, and gives the summary if a parent needs it.
    pub fn unload(
        mut self,
        path: &mut Vec<u8>,
        store: &mut impl FnMut(&PagePath, Page),
    ) -> Option<Box<Summary>> {
        if !path.is_empty() {
            self.summarise();
        }
        match self.content {
            Content::NotLoaded => {}
            Content::Rows(mut rows) => {
                rows.retain(|(_, row)| !row.is_empty());
                store(path, Page::Rows(rows));
            }
            Content::Parts(parts) => {
                let mut summaries = Vec::with_capacity(FANOUT);
                for (index, part) in parts.into_iter().enumerate() {
                    path.push(index as u8);
                    summaries.extend(part.unload(path, store).map(|summary| *summary));
                    path.pop();
                }
                store(path, Page::Parts(summaries));
            }
        }
        self.summary
    }
}

fn part_of(note_id: &str, depth: usize) -> usize {
    (stable_hash(note_id.as_bytes()) >> (depth * FANOUT_BITS)) as usize % FANOUT
}
