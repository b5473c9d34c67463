//! Tests of the binary that need no broker.

mod classify;
mod explain;
mod demo;
mod input;
mod learning;
mod operation;
mod patients;
mod screen;
mod support;
