//! Buffers, arguments and the stream.
