//! Every rule that reads a mention or sets one aside: its id, what it claims, and when it applies.

use crate::{
    lexicon::{Lexicon, Rule},
    text::{Concept::*, Concepts, Term},
};

/// What a clause claims about smoking, the most explicit first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Smokes,
    Relapsed,
    /// An act of stopping, which ends what came before it.
    Stopped,
    UsedTo,
    Denies,
    /// Intent or advice to quit: smoking, unless the note says otherwise.
    ShouldQuit,
    /// Affirmed, with no word on when.
    Untensed,
    /// The keyword alone: a list item or a heading.
    Named,
    /// The note says that it cannot place the smoking in time.
    Unplaced,
    Unanswered,
    /// The keyword among words that the lexicon does not list, with nothing to affirm it.
    Passing,
    /// Not about the patient's smoking.
    Aside,
}

/// A rule that applied, and the term that it rests on.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub reason: Reason,
    pub cue: Term,
}

impl Finding {
    pub fn claim(&self) -> Claim {
        self.reason.claim()
    }

    /// Of the lexicon's rules for the cue, the one that gave it the meaning that counts here.
    pub fn lexicon_rule<'a>(&self, lexicon: &'a Lexicon) -> Option<&'a Rule> {
        let deciding: Concepts = match self.claim() {
            Claim::Smokes => Now | Yes | Degree | Quit | Switch,
            Claim::Relapsed => Relapse.into(),
            Claim::Stopped => Quit | Until | Switch | Negation,
            Claim::UsedTo => Former | Quit,
            Claim::Denies => Negation | No,
            Claim::ShouldQuit => Intent | Quit,
            Claim::Unplaced | Claim::Unanswered => Unknown | Yes,
            Claim::Untensed | Claim::Named | Claim::Passing => Smoking.into(),
            Claim::Aside => {
                Relative | Exposure | Place | Generic | Hypothetical | Advice | Pregnancy
            }
        };
        lexicon.rule_for(&self.cue, deciding)
    }
}

macro_rules! reasons {
    ($($name:ident $id:literal $claim:ident $meaning:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason { $(#[doc = $meaning] $name),* }

        impl Reason {
            pub fn id(self) -> &'static str { match self { $(Self::$name => $id),* } }
            pub fn meaning(self) -> &'static str { match self { $(Self::$name => $meaning),* } }
            pub fn claim(self) -> Claim { match self { $(Self::$name => Claim::$claim),* } }
        }
    };
}

reasons! {
    NegatedBefore "scope.negated_before" Denies "a negation reaches the keyword"
    AnsweredNo "scope.answered_no" Denies "a negative answer follows the keyword"
    DeniedInList "scope.denied_in_list" Denies "the keyword is an item of a denied list"
    NoneSince "scope.none_since" Stopped "the denial has a start, so there was smoking before it"
    OnlyLimited "scope.only_limited" Smokes "only how much or where is denied"
    Quit "scope.quit" Stopped "a word for quitting attaches to smoking"
    NotQuit "scope.not_quit" Smokes "the quit is denied"
    QuitIntended "scope.quit_intended" ShouldQuit "the quit is only planned, tried or advised"
    Relapse "scope.relapse" Relapsed "a word for relapse attaches to smoking"
    NoRelapse "scope.no_relapse" UsedTo "a relapse is denied or guarded against"
    SwitchedAway "scope.switched_away" Stopped "the switch is to something that is not smoking"
    SwitchedWithin "scope.switched_within" Smokes "the switch is only planned, or to other smoking"
    Until "scope.until" Stopped "the smoking lasted until a date or an event"
    Former "scope.former" UsedTo "a word for the past describes the smoking"
    ClosedPeriod "scope.closed_period" UsedTo "the smoking is placed in a period that is over"
    Present "scope.present" Smokes "a word for the present describes the smoking"
    UpToNow "scope.up_to_now" Smokes "the period of smoking reaches the present"
    Affirmed "scope.affirmed" Untensed "smoking is affirmed, with no word on when"
    KeywordAlone "scope.keyword_alone" Named "the keyword stands alone, as an item or a heading"
    TimeInDoubt "scope.time_in_doubt" Unplaced "the note cannot say whether the smoking goes on"
    NotKnown "scope.not_known" Unanswered "the note says that the answer is not known"
    InPassing "scope.in_passing" Passing "nothing affirms or denies the keyword"
    AnsweredYes "slot.yes" Smokes "the form asks about smoking, and the answer is yes"
    EverSmoked "slot.ever" Unplaced "the form asks whether the patient ever smoked"
    OppositeDenied "slot.opposite_denied" Smokes "the form asks about not smoking, and the answer is no"
    QuitDateGiven "slot.quit_date" UsedTo "the form's quit date is filled in"
    NoAnswer "slot.no_answer" Unanswered "the question has no answer that tells the status"
    BareFigure "topic.bare_figure" Unanswered "a date or a length of time follows the statement"
    LookAlike "veto.look_alike" Aside "the phrase only looks like smoking"
    OtherProduct "veto.other_product" Aside "what is used is not smoked tobacco"
    OtherSense "veto.other_sense" Aside "a neighbour gives the keyword another sense"
    Unsupported "veto.unsupported" Aside "the word often means something else, and has no support"
    OtherPerson "veto.other_person" Aside "the subject is another person"
    SecondHand "veto.second_hand" Aside "it is about other people's smoke"
    MothersPregnancy "veto.mothers_pregnancy" Aside "smoking in pregnancy is the mother's"
    InGeneral "veto.in_general" Aside "it is said of people in general"
    Conditional "veto.conditional" Aside "the smoking is only supposed"
    AvoidanceAdvice "veto.avoidance_advice" Aside "it is advice that anyone might be given"
    OtherSection "veto.other_section" Aside "the section is about relatives or is for any patient"
}

impl Reason {
    pub fn at(self, cue: &Term) -> Finding {
        Finding { reason: self, cue: *cue }
    }
}
