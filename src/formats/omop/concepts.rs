//! The concept ids that the rows use. `docs/output.md` names each.

use std::str::FromStr;

const USUAL: [(&str, u32); 10] = [
    ("status", 43_054_909),
    ("daily_smoker", 45_881_517),
    ("current_smoker", 903_654),
    ("past_smoker", 45_883_458),
    ("smoker", 45_881_518),
    ("non_smoker", 903_651),
    ("never_smoker", 45_879_404),
    ("pack_years", 903_650),
    ("mention", 903_654),
    ("type", 32_858),
];

/// `NAME=ID`
#[derive(Clone, Debug)]
pub struct Override(&'static str, u32);

impl FromStr for Override {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let parsed = typed.split_once('=').and_then(|(name, id)| {
            let name = name.trim().to_lowercase().replace('-', "_");
            Some(Self(USUAL.iter().find(|it| it.0 == name)?.0, id.trim().parse().ok()?))
        });
        let names = || USUAL.map(|(name, _)| name).join(", ");
        parsed.ok_or_else(|| format!("write NAME=ID, with a whole number and one of {}", names()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Concepts(pub Vec<Override>);

impl Concepts {
    /// A site's `current_smoker` stands for those who smoke daily too, unless it names both.
    pub(super) fn id(&self, name: &str) -> String {
        let own = |name: &str| self.0.iter().rfind(|it| it.0 == name).map(|it| it.1);
        let broader = || own("current_smoker").filter(|_| name == "daily_smoker");
        let usual = || USUAL.iter().find(|it| it.0 == name).map(|it| it.1);
        own(name).or_else(broader).or_else(usual).expect("each name has a usual id").to_string()
    }
}
