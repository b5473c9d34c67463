//! Quit dates and pack-years.

mod clock;
mod occasion;
mod pack_years;
mod quit_time;

pub use clock::Clock;
pub use pack_years::{PackYears, pack_years};
pub use quit_time::{last_quit, quit_time};
