//! Tests of the binary that need no broker.

mod learning;
