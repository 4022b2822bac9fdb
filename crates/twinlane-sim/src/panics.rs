//! Learns where a simulated thread panicked. Only the panic hook is told that.

use std::any::Any;
use std::cell::Cell;
use std::panic;
use std::sync::Once;

thread_local! {
    static PLACE: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

/// Puts a recorder in front of the process's panic hook, which still runs.
pub(crate) fn record_places() {
    static INSTALL: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if crate::thread::current().is_some() {
                PLACE.set(info.location().map(|at| (at.file().into(), at.line())));
            }
            earlier(info);
        }));
    });
}

/// The file and line of the latest panic, unless the program has replaced the hook.
pub(crate) fn take_place() -> Option<(String, u32)> {
    PLACE.take()
}

pub(crate) fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload
        .downcast_ref::<&str>()
        .copied()
        .or(payload.downcast_ref::<String>().map(String::as_str));
    text.map_or_else(|| "panicked".into(), |text| format!("panicked: {text}"))
}
