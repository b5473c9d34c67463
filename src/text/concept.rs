//! What a phrase can mean. Lexicon rules name these in snake case.

use std::ops::{BitOr, BitOrAssign};

use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Concept {
    // Layout.
    /// Ends a sentence.
    FullStop,
    /// Ends a line that was not merely wrapped.
    LineBreak,
    /// Ends a passage: the text that follows was not read.
    Gap,
    Colon,
    Question,
    /// A comma or bracket: ends a clause, but a list runs on.
    Pause,
    Dash,
    /// Separates table cells.
    Cell,
    And,
    Or,
    /// Ends a clause and any list: "but", "because", a semicolon.
    Contrast,
    /// Goes against what came before: "but".
    Opposes,
    Ticked,
    Unticked,
    /// Dropped before anything is read: quotation marks, masks, "approximately".
    Noise,
    /// A page footer, which may interrupt a sentence.
    PageMark,
    /// A dot after it need not end the sentence.
    Abbreviation,
    /// A line that ends with it runs on.
    Unfinished,
    /// A slot that adds to the topic before it: "Types", "Quit date".
    Detail,
    /// An ordinary word that changes nothing. Words that no rule lists are foreign to smoking.
    Filler,
    /// Looks past itself to the noun: "the", "any".
    Determiner,

    // Sections.
    Section,
    FamilySection,
    /// Instructions and education, written for any patient.
    AdviceSection,
    /// About the pregnancy of the patient's mother.
    BirthSection,

    // Topics.
    Smoking,
    /// Says that someone smokes or smoked, so a distant negation is about something else.
    Assertive,
    /// A word for smoking that takes any object: one can smoke cannabis or salmon.
    AnySmoke,
    /// Means smoking only where its neighbours support that: "smoke", "pipe", "PPD".
    Doubtful,
    /// A doubtful word that is about smoking when used as a verb.
    Verb,
    /// Names the question and not the habit: "smoking status".
    Caption,
    Cigarette,
    /// Cigars, pipes and the like, which give no pack-years.
    OtherForm,
    Vaping,
    Cannabis,
    Smokeless,
    /// Another drug that is smoked.
    SmokedDrug,
    /// Something else that people use and give up.
    OtherHabit,
    /// A past job, which is the other thing that people quit.
    Work,
    /// Holds a keyword but is not about smoking.
    LookAlike,
    /// Near it, smoke and packs are another kind: fires, echoes, ice.
    OtherSense,

    // Who.
    Patient,
    /// "Himself".
    Reflexive,
    Pronoun,
    Possessive,
    Male,
    Female,
    Relative,
    /// A relative after it is not the subject: "with", "per".
    Companion,
    /// The person after it is the one who acts: "by".
    Agent,
    /// Introduces what someone says.
    Reports,
    Who,
    /// Other people's smoke.
    Exposure,
    /// Where smoking happens, which with no subject describes the home.
    Place,
    Pregnancy,
    /// Marks the note as a child's.
    Child,
    /// Takes in smoking together with another habit or person.
    Both,
    /// The reader of a leaflet or letter.
    You,
    /// Speaks of people in general.
    Generic,
    Hypothetical,
    /// Advice to stay away from something, which does not say that the patient smokes.
    Advice,

    // Whether.
    /// Negates what follows.
    Negation,
    /// A negation that reaches only the next word.
    Narrow,
    /// Makes the time before it a time of going without.
    Without,
    /// Negates what came before, as an answer does.
    No,
    Yes,
    /// Cancels negation in its clause and leaves the rest to the model.
    Override,
    Lifetime,
    /// When negated, denies only how much.
    Degree,
    Unknown,
    /// Supports a bare mention: "admits", "heavy", "abuse".
    Affirm,

    // When.
    Now,
    Former,
    History,
    Quit,
    /// Says that the quit took place, whatever modal stands before it: "managed to stop".
    Achieved,
    /// Names the time after a quit, so a date before it is that of a visit: "remains quit".
    Abstinent,
    /// Speaks of quitting without saying that it was done, which implies smoking.
    Intent,
    /// Makes the quit after it a plan: "will", "to".
    Modal,
    Relapse,
    /// Marks a quit that did not last.
    Temporary,
    Switch,
    /// The amount after it is a new one.
    Changed,
    /// Is often about other things, so it counts only where its neighbours bear it out.
    Loose,
    /// Marks text copied from an older record.
    Stale,
    /// Marks news that outranks what came before.
    Update,
    /// Says that what came before is wrong.
    Correction,
    Start,
    Until,
    Since,
    For,
    /// Places something inside the stretch of time after it.
    In,
    /// Looks back over a stretch that ends now: "in the last".
    Within,
    After,
    /// Refers to the date just given.
    Then,
    /// An auxiliary or copula: a feature for the model.
    Tense,
    /// A word of time that is only a feature for the model.
    TimeWord,

    // Amounts and dates. `values` gives the figure.
    /// Value: the number.
    Number,
    /// Value: the most that it may mean.
    Vague,
    /// Value: a fraction that adds to the unit before it.
    Extra,
    /// Counts as one before a unit, or is a unit that needs no number.
    One,
    MoreThan,
    LessThan,
    Plus,
    To,
    From,
    Per,
    /// Value: days.
    TimeUnit,
    /// Value: days. With `count_unit`, daily.
    PerTime,
    /// Value: cigarettes.
    CountUnit,
    PackYears,
    /// Marks a number as a measurement.
    OtherUnit,
    Ago,
    /// Comes before an age.
    Age,
    /// Comes after an age.
    YearsOld,
    /// Value: 1 to 12.
    Month,
    /// Value: its middle month.
    Season,
    /// Value: how many years before the note's.
    RelativeYear,
    /// Value: at most this many days ago.
    Recently,
    /// Comes before a two-digit year.
    Century,
}

/// A set of concepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Concepts(u128);

impl Concepts {
    pub const NONE: Self = Self(0);

    pub const fn of(concepts: &[Concept]) -> Self {
        let (mut bits, mut rest) = (0, concepts);
        while let [first, others @ ..] = rest {
            (bits, rest) = (bits | 1 << *first as u32, others);
        }
        Self(bits)
    }

    /// Whether any of `others` is in the set.
    pub fn has(self, others: impl Into<Self>) -> bool {
        self.0 & others.into().0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Concept> {
        let lowest_dropped = |bits: &u128| Some(bits & (bits - 1)).filter(|rest| *rest != 0);
        std::iter::successors(Some(self.0).filter(|bits| *bits != 0), lowest_dropped)
            .map(|bits| Concept::VARIANTS[bits.trailing_zeros() as usize])
    }

    pub fn without(self, others: impl Into<Self>) -> Self {
        Self(self.0 & !others.into().0)
    }
}

impl From<Concept> for Concepts {
    fn from(concept: Concept) -> Self {
        Self(1 << concept as u32)
    }
}

impl<T: Into<Concepts>> BitOr<T> for Concepts {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Concepts>> BitOr<T> for Concept {
    type Output = Concepts;

    fn bitor(self, other: T) -> Concepts {
        Concepts::from(self) | other
    }
}

impl<T: Into<Concepts>> BitOrAssign<T> for Concepts {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

const _: () = assert!((Concept::Century as u32) < u128::BITS);
