//! One note of one patient: which of the messages about it stands.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Claim, Kind};

/// The claims about a note that can still matter; nearly always one.
///
/// Keeping only the winner would not do. Offsets order one partition and timestamps order several,
/// and the two can disagree, so the winner of a pair may lose once a third message is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row(Vec<Claim>);

impl Row {
    /// Adds a claim, and tells whether the row changed.
    pub fn merge(&mut self, claim: Claim) -> bool {
        if self.0.is_empty() {
            self.0 = vec![claim];
            return true;
        }
        let mut claims = [&[claim], &self.0[..]].concat();
        let top = claims.iter().filter_map(|claim| claim.version).max();
        // Deletions and moves with no version apply to every version, so they outlive each.
        claims.retain(|c| c.version == top || (c.version.is_none() && c.kind != Kind::Filed));
        claims.sort_by_key(|c| (c.version, c.kind, c.origin.place(), Reverse(c.origin.replay)));
        let message = |c: &Claim| (c.version, c.kind, c.origin.place());
        claims.dedup_by(|earlier_label, kept| {
            let is_repeat = message(earlier_label) == message(kept);
            let (first, again) = (earlier_label.origin, kept.origin);
            // The labeller estimates a false timestamp best, but format 1 stored it as it came.
            let was_false = first.replay < again.replay && first.timestamp > again.replay as i64;
            if is_repeat && !was_false {
                kept.origin.timestamp = first.timestamp;
            }
            is_repeat
        });

        let mut kept = Vec::new();
        let series = |c: &Claim| (c.version, c.kind, c.origin.partition);
        for repeats in claims.chunk_by(|a, b| series(a) == series(b)) {
            // A version's first message tells a note sent again from a new one after a deletion.
            if let [first, _, ..] = repeats
                && first.version.is_some()
                && first.files_the_note()
            {
                kept.push(*first);
            }
            let mut last = repeats[repeats.len() - 1];
            if !last.origin.is_live() {
                // Old files that are loaded again do not take back what newer ones did.
                let times = repeats.iter().map(|claim| claim.origin.timestamp);
                last.origin.timestamp = times.fold(0, i64::max);
            }
            kept.push(last);
        }
        let changed = kept != self.0;
        self.0 = kept;
        changed
    }

    pub fn claims(&self) -> &[Claim] {
        &self.0
    }

    /// The claim that counts, unless the note is deleted or has moved to another patient.
    pub fn standing(&self) -> Option<&Claim> {
        if let [only] = &self.0[..] {
            return only.files_the_note().then_some(only);
        }
        let sent = self.in_sending_order();
        let last = |kind, versioned: &[bool]| {
            sent.iter().rposition(|c| c.kind == kind && versioned.contains(&c.version.is_some()))
        };
        let top = sent.iter().filter_map(|claim| claim.version).max();
        let arrived = match top {
            Some(_) => sent.iter().position(|c| c.files_the_note() && c.version == top),
            None => sent.iter().rposition(|c| c.files_the_note()),
        };
        let moved_in = last(Kind::MovedIn, &[true, false]);
        let gone = last(Kind::Deleted, &[true]).is_some()
            || last(Kind::Deleted, &[false]) > arrived.or(moved_in)
            || last(Kind::MovedOut, &[true]) > moved_in
            || last(Kind::MovedOut, &[false]) > arrived.max(moved_in);
        // A file's move decides whose the note is, but a live message still has the newer text.
        let retracted = sent.iter().rposition(|c| !c.files_the_note());
        let filed = sent.into_iter().enumerate().filter(|(_, c)| c.files_the_note());
        let newest =
            filed.max_by_key(|&(at, c)| (c.version, c.origin.is_live() && Some(at) > retracted));
        newest.map(|(_, claim)| claim).filter(|_| !gone)
    }

    /// Whether `claim`, once merged, is a row of a file that a live message keeps from taking effect.
    pub fn overrules(&self, claim: &Claim) -> bool {
        let retracts_live = |other: &Claim| other.origin.is_live() && !other.files_the_note();
        !claim.origin.is_live()
            && match self.standing() {
                Some(standing) => standing.origin.is_live(),
                None => claim.files_the_note() && self.0.iter().any(retracts_live),
            }
    }

    /// By offset within a partition, and by time between them. A file's notes come before all
    /// messages, but its deletions and moves come when it was first loaded.
    fn in_sending_order(&self) -> Vec<&Claim> {
        let time = |claim: &Claim| {
            // Within one millisecond, a correction follows what it corrects.
            let correction = match claim.kind {
                Kind::Filed => 0,
                Kind::MovedIn | Kind::MovedOut => 1,
                Kind::Deleted => 2,
            };
            // Format 1 gave the rows of a file no time.
            let is_timed_correction = correction > 0 && claim.origin.timestamp != 0;
            (claim.origin.is_live() || is_timed_correction)
                .then_some((claim.origin.timestamp, correction))
        };
        let mut claims: Vec<&Claim> = self.0.iter().collect();
        claims.sort_by_cached_key(|claim| {
            let place @ (partition, ..) = claim.origin.place();
            // No message was sent before one that precedes it in its partition.
            let so_far = self.0.iter().filter(|other| {
                other.origin.partition == partition && other.origin.place() <= place
            });
            (so_far.filter_map(time).max(), place)
        });
        claims
    }
}
