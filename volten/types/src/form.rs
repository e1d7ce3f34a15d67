//! An element type as Rust code sees it.

/// The fields and elements by which Rust code reaches the numbers of a [`Layout`](crate::Layout).
/// Types with one layout, such as glam's `Vec4` and volten's `Vector<f32, 4>`, differ in this.
#[derive(Debug)]
#[non_exhaustive]
pub enum Form {
    /// One number.
    Number,
    /// An array: its element and its length.
    Array(&'static Form, u32),
    /// A struct with a field for each part of the layout.
    Fields(&'static [(&'static str, &'static Form)]),
    /// A struct whose one field has the whole layout.
    Wrapper(&'static str, &'static Form),
}
