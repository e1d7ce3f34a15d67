//! `volten::present`.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use volten::present::{Encoding, Surface};
use volten::{Gpu, Image, Result};

signatures! {
    {W: HasDisplayHandle + HasWindowHandle} Surface::<W>::new:
        fn(&Gpu, W, [u32; 2]) -> Result<Surface<W>>;
    {W: HasDisplayHandle + HasWindowHandle} Surface::present:
        fn(&mut Surface<W>, &Image) -> Result<bool>;
    {W} Surface::resize: fn(&mut Surface<W>, [u32; 2]);
    {W} Surface::set_vsync: fn(&mut Surface<W>, bool);
    {W} Surface::set_encoding: fn(&mut Surface<W>, Encoding);
    {W} Surface::window: fn(&Surface<W>) -> &W;
}

unit_variants! {
    Encoding { Linear, Srgb }
}

traits! {
    Encoding: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default, PartialEq,
        Eq, Hash;
    {W: Send} Surface<W>: Send;
    {W: Sync} Surface<W>: Sync;
    {W: Unpin} Surface<W>: Unpin;
    {W} Surface<W>: Debug;
}
