//! Bisection and reproducers: clients of the daemon that submit ordinary trials.

mod bisect;
mod case;
mod points;
mod repro;
mod search;

pub use bisect::{Conclusion, Course, bisect};
pub use case::{Case, Showing, Stopped};
pub use repro::{Step, errand, repro};
