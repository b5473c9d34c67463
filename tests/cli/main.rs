//! Tests of the binary that need no broker.

mod classify;
mod explain;
mod input;
mod learning;
mod patients;
mod screen;
mod support;
