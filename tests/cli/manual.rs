use std::{fs, path::Path};

use regex::Regex;

fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    kept.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
}

#[test]
fn every_link_in_the_manual_leads_to_one_place() {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "models/README.md"].map(Into::into);
    let (link, mut links) = (Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap(), 0);
    for page in docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain(others) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let folder = page.parent().unwrap_or(Path::new(""));
            let target = if found[1].is_empty() { page.clone() } else { folder.join(&found[1]) };
            assert!(target.exists(), "{page:?}: {}", &found[0]);
            if let Some(wanted) = found.get(2) {
                let text = fs::read_to_string(target).unwrap();
                let headings =
                    text.lines().filter(|it| it.starts_with('#') && anchor(it) == wanted.as_str());
                assert_eq!(headings.count(), 1, "{page:?}: {}", &found[0]);
            }
            links += 1;
        }
    }
    assert!(links > 100);
}
