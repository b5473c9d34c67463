//! Tests of the binary that need no broker.

mod classify;
mod demo;
mod explain;
mod feeds;
mod input;
mod learning;
mod manual;
mod omop;
mod operation;
mod patients;
mod screen;
mod support;
