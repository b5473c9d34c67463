//! Checks that each phrase of a rule can be found in some text.

use super::{Lexicon, LexiconError, Rule, RuleFault, phrases::KEYWORDS, vocabulary::NUMERAL};
use crate::text::{Concept, RuleSet};

impl Lexicon {
    /// Fails if any of the rule's phrases is not found even in a text that consists of it.
    pub fn check_reachable(&self, rule: &Rule) -> Result<(), LexiconError> {
        for (phrase, forms) in &rule.forms {
            let obstacles: Option<Vec<String>> =
                forms.iter().map(|&form| self.obstacle(rule, form)).collect();
            if let Some(because) = obstacles.and_then(|all| all.into_iter().next()) {
                return Err(rule.error(RuleFault::NeverMatches { phrase: phrase.clone(), because }));
            }
        }
        Ok(())
    }

    fn obstacle(&self, rule: &Rule, form: RuleSet) -> Option<String> {
        let spell = |word| if word == NUMERAL { "7" } else { self.vocabulary.spelling(word) };
        let mut words: Vec<&str> = self.phrases.words(form).map(spell).collect();
        words.reverse();
        let text = words.join(" ");
        let terms = self.terms(&text, 0..text.len());
        let must_open_gate = rule.concepts().has(KEYWORDS)
            && !self.phrases.meaning(form).concepts.has(Concept::Doubtful);
        if !matches!(terms[..], [only] if only.rules == Some(form)) {
            let advice = "leave out a hyphen between words, and keep each word under 48 letters";
            Some(format!("a note that holds it is read as other words; {advice}"))
        } else if must_open_gate && self.keywords(&text).is_empty() {
            Some("it holds no word for the keyword gate to find".to_owned())
        } else {
            None
        }
    }
}
