//! The charts of the HTML reports. `page.css` gives each label and algorithm its colour.

use maud::{Markup, html};

use super::tables;
use crate::{
    domain::Label,
    learn::{
        compare::Entry,
        score::{Confusion, roc::Roc},
    },
};

/// The side of the ROC plot, in SVG units.
const PLOT: f64 = 300.0;

pub fn label(label: Label) -> Markup {
    html! { span class={ "key colour-" (label.index()) } { (label.as_str().replace('_', " ")) } }
}

pub fn heat_map(confusion: &Confusion) -> Markup {
    let labels = confusion.labels();
    let cell = |gold: Label, predicted: Label| {
        let count = confusion.count(gold, predicted);
        let share = count as f64 / confusion.gold(gold).max(1) as f64;
        // The root keeps a few errors among thousands of rows visible.
        let depth = if count == 0 { 0.0 } else { 0.1 + 0.9 * share.sqrt() };
        html! {
            td.right[gold == predicted].deep[depth > 0.7].none[count == 0]
                style=(format!("--depth:{depth:.2}"))
                title=(format!("{:.1}% of gold {gold}", 100.0 * share)) { (count) }
        }
    };
    let name = |label: Label| label.as_str().replace('_', " ");
    html! {
        div.scroll { table.heat {
            tr { th {} th.axis colspan=(labels.len()) { "predicted" } }
            tr { th.axis { "gold" } @for &label in &labels { th scope="col" { (name(label)) } } }
            @for &gold in &labels { tr {
                th scope="row" { (name(gold)) }
                @for &predicted in &labels { (cell(gold, predicted)) }
            } }
        } }
        p.note { "Shaded by share of the gold row: blue is right, red is wrong." }
    }
}

pub fn roc(roc: &Roc) -> Markup {
    html! {
        div.roc {
            svg viewBox="-48 -10 362 356" role="img" aria-label="The ROC curve of each label" {
                @for step in 0..=4 {
                    @let (rate, at) = (f64::from(step) / 4.0, f64::from(step) * PLOT / 4.0);
                    path.grid d=(format!("M{at} 0V{PLOT}M0 {at}H{PLOT}")) {}
                    text x=(at) y=(PLOT + 18.0) text-anchor="middle" { (rate) }
                    text x="-7" y=(PLOT - at + 4.0) text-anchor="end" { (rate) }
                }
                path.grid d=(format!("M0 {PLOT}L{PLOT} 0")) stroke-dasharray="5" {}
                text x=(PLOT / 2.0) y=(PLOT + 38.0) text-anchor="middle" { "false positive rate" }
                text transform="rotate(-90)" x=(-PLOT / 2.0) y="-37" text-anchor="middle" { "sensitivity" }
                @for (label, curve) in &roc.classes {
                    polyline class={ "colour-" (label.index()) } points=(polyline(&curve.points)) {}
                }
            }
            table {
                tr { th {} th.number { "area" } }
                @for (&name, curve) in roc.classes.iter().rev() {
                    tr { td { (label(name)) } td.number { (format!("{:.3}", curve.area)) } }
                }
            }
        }
    }
}

/// Rounding to the plot's units merges points, so a page does not grow with the rows.
fn polyline(rates: &[[f64; 2]]) -> String {
    let mut points: Vec<String> =
        rates.iter().map(|[x, y]| format!("{:.0},{:.0}", x * PLOT, (1.0 - y) * PLOT)).collect();
    points.dedup();
    points.join(" ")
}

pub fn ranking(models: &[Entry]) -> Markup {
    let highest = models.iter().map(|entry| entry.error_cost).fold(f64::MIN_POSITIVE, f64::max);
    html! {
        div.bars {
            @for entry in models {
                span { (tables::model_name(entry)) }
                span {
                    span class={ "bar colour-" (entry.algorithm as usize) }
                        style=(format!("width:{:.1}%", 78.0 * entry.error_cost / highest)) {}
                    (tables::plain(entry.error_cost))
                }
            }
        }
    }
}
