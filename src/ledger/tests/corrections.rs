//! Which message about a note stands. Each case is checked in every order of arrival.

use super::*;
use crate::domain::Label::{CurrentSmoker as Current, NonSmoker as Non, PastSmoker as Past};
use Kind::{Deleted, Filed, MovedIn, MovedOut};

fn claim(kind: Kind, version: Option<u64>, label: Label, origin: Origin) -> Claim {
    Claim::new(&DocumentLabel { version, ..note("p", "n", label) }, kind, origin)
}

#[track_caller]
fn assert_stands(claims: &[Claim], expected: Option<Label>) {
    fn each_order(row: &Row, rest: &[Claim], rows: &mut Vec<Row>) {
        if rest.is_empty() {
            rows.push(row.clone());
        }
        for index in 0..rest.len() {
            let (mut row, mut rest) = (row.clone(), rest.to_vec());
            row.merge(rest.remove(index));
            each_order(&row, &rest, rows);
        }
    }
    let mut rows = Vec::new();
    each_order(&Row::default(), claims, &mut rows);
    for mut row in rows {
        assert_eq!(row.standing().map(|claim| claim.facts.label), expected, "{row:?}");
        assert!(claims.iter().all(|&claim| !row.merge(claim)), "a duplicate changed {row:?}");
    }
}

/// Messages sent one after another, to one partition and then each to its own.
#[track_caller]
fn assert_sent(messages: &[(Kind, Option<u64>, Label)], expected: Option<Label>) {
    for place in [|n| live(0, n, 7), |n| live(9 - n as i32, 0, n)] {
        let claims = messages.iter().zip(0..).map(|(&(k, v, l), n)| claim(k, v, l, place(n)));
        assert_stands(&Vec::from_iter(claims), expected);
    }
}

#[test]
fn the_highest_version_stands_and_then_the_later_message() {
    assert_sent(&[(Filed, Some(2), Past), (Filed, Some(1), Current)], Some(Past));
    assert_sent(&[(Filed, Some(1), Past), (Filed, None, Current)], Some(Past));
    assert_sent(&[(Filed, Some(1), Past), (Filed, Some(1), Current)], Some(Current));
    assert_sent(&[(Filed, None, Past), (Filed, None, Current), (Filed, None, Non)], Some(Non));
}

#[test]
fn a_deletion_wins_at_its_version_and_loses_to_a_higher_one() {
    assert_sent(&[(Deleted, Some(2), Non), (Filed, Some(2), Past)], None);
    assert_sent(&[(Filed, Some(3), Past), (Deleted, Some(2), Non)], Some(Past));
}

#[test]
fn a_deletion_with_no_version_removes_what_was_sent_before_it() {
    let (filed, deleted) = ((Filed, Some(4), Past), (Deleted, None, Non));
    assert_sent(&[filed, deleted], None);
    assert_sent(&[filed, deleted, filed], None);
    assert_sent(&[filed, deleted, (Filed, Some(5), Current)], Some(Current));
    assert_sent(&[(Filed, None, Past), deleted, (Filed, None, Current)], Some(Current));
}

#[test]
fn a_note_moves_away_and_back_whatever_its_versions() {
    for [filed, out, back] in [
        [None, None, None],
        [Some(1), Some(1), Some(1)],
        [Some(1), Some(2), Some(3)],
        [Some(1), None, None],
        [Some(1), Some(2), None],
    ] {
        assert_sent(&[(Filed, filed, Past), (MovedOut, out, Non)], None);
        assert_sent(
            &[(Filed, filed, Past), (MovedOut, out, Non), (MovedIn, back, Past)],
            Some(Past),
        );
        assert_sent(&[(MovedIn, out, Past), (MovedOut, back, Non)], None);
    }
}

#[test]
fn sending_a_misfiled_version_again_does_not_undo_its_move() {
    let filed = (Filed, Some(1), Past);
    assert_sent(&[filed, (MovedOut, Some(1), Non), filed], None);
    assert_sent(&[filed, (MovedOut, None, Non), filed], None);
}

#[test]
fn offsets_order_a_partition_even_when_its_clock_runs_backwards() {
    let first = claim(Filed, None, Current, live(0, 1, 100));
    let second = claim(Filed, None, Past, live(0, 2, 50));
    assert_stands(&[first, second], Some(Past));
    assert_stands(&[first, second, claim(Filed, None, Non, live(1, 0, 70))], Some(Non));
}

#[test]
fn a_deletion_in_the_same_millisecond_on_another_partition_deletes() {
    let deletion = claim(Deleted, None, Non, live(0, 0, 5));
    assert_stands(&[claim(Filed, None, Past, live(1, 0, 5)), deletion], None);
}

#[test]
fn a_topic_made_anew_is_later_despite_its_lower_offsets() {
    let anew = claim(Filed, None, Past, Origin { epoch: 2, ..live(0, 0, 5) });
    assert_stands(&[claim(Filed, None, Current, live(0, 900, 5)), anew], Some(Past));
}

#[test]
fn a_backfilled_note_beats_a_live_message_only_by_version() {
    let (file, topic) = (Origin::of_file_row(100, 9), live(0, 0, -1));
    let sent = claim(Filed, Some(1), Past, topic);
    assert_stands(&[sent, claim(Filed, Some(1), Current, file)], Some(Past));
    assert_stands(&[sent, claim(Filed, Some(2), Current, file)], Some(Current));
    assert_stands(&[claim(Deleted, None, Non, topic), claim(Filed, Some(2), Past, file)], None);
}

#[test]
fn a_backfilled_deletion_or_move_acts_on_what_was_sent_before_the_backfill_began() {
    let row = |kind, row| claim(kind, None, Current, Origin::of_file_row(100, row));
    let sent = |kind, time| claim(kind, None, Past, live(0, time, time));
    for retraction in [row(Deleted, 1), row(MovedOut, 1)] {
        assert_stands(&[sent(Filed, 99), retraction], None);
        assert_stands(&[sent(Filed, 99), retraction, sent(Filed, 101)], Some(Past));
        assert_stands(&[sent(Filed, 99), retraction, row(Filed, 2)], Some(Current));
        assert_stands(&[claim(Filed, Some(1), Past, live(0, 0, 99)), retraction], None);
    }
    assert_stands(&[sent(MovedOut, 99), row(MovedIn, 1)], Some(Current));
    assert_stands(&[sent(MovedOut, 101), row(MovedIn, 1)], None);
    assert_stands(&[sent(MovedIn, 99), row(MovedIn, 1)], Some(Past));
}

#[test]
fn old_files_loaded_again_do_not_take_back_a_newer_files_deletion() {
    let deletion = |epoch, timestamp| {
        claim(Deleted, None, Non, Origin { timestamp, ..Origin::of_file_row(epoch, 0) })
    };
    let sent = claim(Filed, None, Past, live(0, 0, 150));
    assert_stands(&[deletion(100, 100), sent, deletion(300, 100)], Some(Past));
    assert_stands(&[deletion(100, 100), sent, deletion(200, 200), deletion(300, 100)], None);
}

#[test]
fn a_deletion_that_format_1_backfilled_stays_before_every_message() {
    let untimed = Origin { timestamp: 0, ..Origin::of_file_row(100, 0) };
    let sent = claim(Filed, None, Past, live(0, 0, -1));
    assert_stands(&[sent, claim(Deleted, None, Non, untimed)], Some(Past));
}

#[test]
fn a_row_of_a_file_is_overruled_only_by_a_live_message() {
    let (file, earlier, later) = (Origin::of_file_row(100, 9), live(0, 0, 99), live(0, 0, 101));
    for (other, (kind, version), expected) in [
        ((Filed, None, earlier), (Filed, None), true),
        ((Filed, Some(2), earlier), (Filed, Some(1)), true),
        ((Filed, Some(1), earlier), (Filed, Some(2)), false),
        ((Deleted, None, earlier), (Filed, None), true),
        ((Filed, None, earlier), (Deleted, None), false),
        ((Filed, None, later), (Deleted, None), true),
        ((Deleted, None, later), (Deleted, None), false),
        ((Filed, Some(2), Origin::of_file_row(1, 0)), (Filed, Some(1)), false),
    ] {
        let (mut row, backfilled) = (Row::default(), claim(kind, version, Past, file));
        row.merge(claim(other.0, other.1, Non, other.2));
        row.merge(backfilled);
        assert_eq!(row.overrules(&backfilled), expected, "{row:?}");
    }
}

#[test]
fn a_replay_changes_a_messages_time_only_if_that_lay_in_the_future() {
    let rival = claim(Filed, None, Non, live(1, 0, 7));
    for (stored, replayed, expected) in [(5, 8, Non), (8, 5, Current), (900, 5, Non)] {
        let stored = claim(Filed, None, Current, live(0, 1, stored));
        let replayed = claim(Filed, None, Current, Origin { replay: 9, ..live(0, 1, replayed) });
        assert_stands(&[stored, replayed, rival], Some(expected));
    }
}

#[test]
fn a_replay_replaces_the_label_of_its_own_message_only() {
    let original = claim(Filed, None, Current, live(0, 1, 5));
    let replayed = claim(Filed, None, Past, Origin { replay: 9, ..original.origin });
    assert_stands(&[original, replayed], Some(Past));
    assert_stands(&[original, replayed, claim(Filed, None, Non, live(0, 2, 5))], Some(Non));
}
