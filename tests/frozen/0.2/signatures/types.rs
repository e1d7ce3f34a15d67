//! `volten-types`.

signatures! {
    std::convert::identity: fn(volten_types::Feature) -> volten::Feature;
    std::convert::identity: fn(volten_types::Features) -> volten::Features;
    std::convert::identity: fn(volten_types::Format) -> volten::Format;
    std::convert::identity: fn(volten_types::Dimension) -> volten::Dimension;
    std::convert::identity: fn(volten_types::ImageDesc) -> volten::ImageDesc;
}
