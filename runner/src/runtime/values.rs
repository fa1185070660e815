// Lets the value of a constant or a static be chosen when its program starts.

/// Declares the name as a foreign static. Code can read one as it reads a constant, but the compiler
/// cannot, and so refuses every use that would miss the switch. Each arm has a site and a choice.
#[macro_export]
macro_rules! value {
    (
        $number:literal, $is_constant:tt, $visibility:vis $name:ident: $type:ty = $original:block
        $(, $site:literal $choice:literal => $edited:block)*
    ) => {
        unsafe extern "Rust" {
            #[link_name = $crate::symbol!($number)]
            $visibility safe static $name: $type;
        }
        const _: () = {
            const __ORIGINAL: $type = $original;
            #[export_name = $crate::symbol!($number)]
            static mut __VALUE: $type = __ORIGINAL;
            $crate::check_shareable!($is_constant, __ORIGINAL: $type);
            extern "C" fn __choose() {
                $(if $crate::pick($site) == $choice {
                    const __EDITED: $type = $edited;
                    $crate::check_shareable!($is_constant, __EDITED: $type);
                    // SAFETY: it runs before `main`, so nothing has a reference to the value.
                    unsafe { (&raw mut __VALUE).write(__EDITED) }
                })*
            }
            // After the runtime has found its map, and before any start-up code of the user's.
            #[used]
            #[link_section = ".init_array.00002"]
            static __AT_START: extern "C" fn() = __choose;
        };
    };
}

/// A program can have one file twice: as its own, and in a library of the same name.
#[macro_export]
macro_rules! symbol {
    ($number:literal) => {
        $crate::concat!("__mutate_", $number, $crate::module_path!(), $crate::cfg!(__mutate_library))
    };
}

/// Each use of a constant has a value of its own. That shows only if it can change, or is dropped.
#[macro_export]
macro_rules! check_shareable {
    (false, $value:ident: $type:ty) => {};
    (true, $value:ident: $type:ty) => {
        const _: &$type = $crate::without_drop(&$value);
    };
}

pub const fn without_drop<T>(value: &T) -> &T {
    assert!(!core::mem::needs_drop::<T>());
    value
}

pub use core::{cfg, concat, module_path};
