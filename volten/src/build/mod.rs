//! Precompiles shaders, from a build script or a tool.
