//! Proves that the core links without std, which building for wasm32 alone does not.
//!
//! If anything links std, its panic handler clashes with this one (E0152). The crate stands outside
//! the workspace so that no other member can turn on a feature.

#![no_std]

use core::alloc::{GlobalAlloc, Layout};

/// The library is built, never run.
struct NoMemory;

// SAFETY: returning null is always allowed, and then nothing is ever freed.
unsafe impl GlobalAlloc for NoMemory {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoMemory = NoMemory;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

#[unsafe(no_mangle)]
extern "C" fn reads_nothing() -> bool {
    csrkit::read(&[]).is_ok()
}
