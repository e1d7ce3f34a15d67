//! Complete shaders in GLSL, WGSL and SPIR-V.
