// Shows a value in each way that its type allows. A method of `Of` itself is chosen where its bounds
// hold, and else that of `Otherwise`, so a probe compiles whatever the type is.

use crate::messages::*;
use crate::run::with_current;
use std::any::type_name;
use std::fmt::{self, Debug, Display, Write};
use std::panic::{catch_unwind, AssertUnwindSafe};

const MOST_ITEMS: usize = 32;

/// Notes every aspect of the value with this number.
#[macro_export]
macro_rules! show {
    ($number:expr, $value:expr) => {{
        use $crate::Otherwise as _;
        // A `match` keeps the value's temporaries alive.
        match ($crate::slot($number), $crate::Of($value)) {
            (slot, it) => {
                (it.show_debug(slot), it.show_display(slot), it.show_parts(slot));
                if let Some((slot, it)) = it.content_to_show(slot) {
                    (it.show_debug(slot), it.show_display(slot));
                }
                if let Some((slot, it)) = it.error_to_show(slot) {
                    (it.show_debug(slot), it.show_display(slot));
                }
            }
        }
    }};
}

/// For what a getter or a field gives. A panic there costs only this view.
#[macro_export]
macro_rules! show_part {
    ($number:expr, $value:expr) => {
        $crate::guarded(&mut || {
            use $crate::Otherwise as _;
            $crate::Of(&$value).show_debug($crate::slot($number));
        })
    };
}

/// Uses an iterator up.
#[macro_export]
macro_rules! show_items {
    ($number:expr, $value:expr) => {{
        use $crate::Otherwise as _;
        $crate::Of(&mut $value).show_items($crate::slot($number));
    }};
}

pub struct Of<T>(pub T);

pub trait Otherwise: Sized {
    fn show_debug(&self, _: u32) {}
    fn show_display(&self, _: u32) {}
    fn show_parts(&self, _: u32) {}
    fn show_items(self, _: u32) {}
    fn content_to_show(&self, _: u32) -> Option<(u32, Of<()>)> {
        None
    }
    fn error_to_show(&self, _: u32) -> Option<(u32, Of<()>)> {
        None
    }
}

impl<T> Otherwise for Of<T> {}

impl<T: Debug + ?Sized> Of<&T> {
    pub fn show_debug(&self, slot: u32) {
        note(slot + DEBUG, type_name::<T>(), format_args!("{:?}", self.0));
    }
}

impl<T: Display + ?Sized> Of<&T> {
    pub fn show_display(&self, slot: u32) {
        note(slot + DISPLAY, type_name::<T>(), format_args!("{}", self.0));
    }
}

impl<'a, T, E> Of<&'a Result<T, E>> {
    pub fn show_parts(&self, slot: u32) {
        note(slot + VARIANT, "", format_args!("{}", if self.0.is_ok() { "Ok" } else { "Err" }));
    }

    pub fn content_to_show(&self, slot: u32) -> Option<(u32, Of<&'a T>)> {
        Some((slot + OF_CONTENT, Of(self.0.as_ref().ok()?)))
    }

    pub fn error_to_show(&self, slot: u32) -> Option<(u32, Of<&'a E>)> {
        Some((slot + OF_ERROR, Of(self.0.as_ref().err()?)))
    }
}

impl<'a, T> Of<&'a Option<T>> {
    pub fn show_parts(&self, slot: u32) {
        note(slot + VARIANT, "", format_args!("{}", if self.0.is_some() { "Some" } else { "None" }));
    }

    pub fn content_to_show(&self, slot: u32) -> Option<(u32, Of<&'a T>)> {
        Some((slot + OF_CONTENT, Of(self.0.as_ref()?)))
    }
}

impl Of<&std::process::Output> {
    pub fn show_parts(&self, slot: u32) {
        for (aspect, bytes) in [(STDOUT, &self.0.stdout), (STDERR, &self.0.stderr)] {
            note(slot + aspect, "", format_args!("{}", String::from_utf8_lossy(bytes)));
        }
        note(slot + EXIT_CODE, "", format_args!("{:?}", self.0.status.code()));
    }
}

impl<T: Iterator> Of<&mut T>
where
    T::Item: Debug,
{
    pub fn show_items(self, slot: u32) {
        guarded(&mut || {
            let items: Vec<_> = self.0.take(MOST_ITEMS + 1).collect();
            if items.len() <= MOST_ITEMS {
                note(slot + ITEMS, type_name::<Vec<T::Item>>(), format_args!("{items:?}"));
            }
        });
    }
}

pub fn slot(number: u32) -> u32 {
    number * ASPECTS
}

pub fn guarded(work: &mut dyn FnMut()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

fn note(slot: u32, type_name: &str, value: fmt::Arguments) {
    guarded(&mut || {
        let mut text = Limited(String::new());
        // `to_string` would panic on an error.
        if text.write_fmt(value).is_ok() || text.0.len() > LONGEST_VIEW {
            let view = View { slot, type_name: type_name.to_owned(), text: text.0 };
            with_current(|run| run.views.push(view));
        }
    });
}

struct Limited(String);

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend(text.chars().take(LONGEST_VIEW + 1));
        if self.0.len() > LONGEST_VIEW { Err(fmt::Error) } else { Ok(()) }
    }
}
