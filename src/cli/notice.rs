//! Lines for a person, on standard error.

/// As `eprintln!`, but in one write, and with no panic if nobody is left to read it.
macro_rules! notice {
    ($($argument:tt)*) => {{
        let line = format!("{}\n", format_args!($($argument)*));
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}
