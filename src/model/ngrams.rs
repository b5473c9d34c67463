//! The binary features of a list of words.

/// The distinct words.
pub fn unigrams(words: &[impl AsRef<str>]) -> Vec<String> {
    distinct(words.iter().map(|word| word.as_ref().to_owned()))
}

/// The distinct words and pairs of neighbouring words. A pair is joined by a space.
pub fn ngrams(words: &[impl AsRef<str>]) -> Vec<String> {
    let pairs = words.windows(2).map(|pair| [pair[0].as_ref(), pair[1].as_ref()].join(" "));
    distinct(words.iter().map(|word| word.as_ref().to_owned()).chain(pairs))
}

fn distinct(features: impl Iterator<Item = String>) -> Vec<String> {
    let mut features: Vec<String> = features.collect();
    features.sort_unstable();
    features.dedup();
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_and_pair_counts_once() {
        let words = ["no", "no", "no", "snus"];
        assert_eq!(unigrams(&words), ["no", "snus"]);
        assert_eq!(ngrams(&words), ["no", "no no", "no snus", "snus"]);
        assert!(ngrams(&words[..0]).is_empty());
    }
}
