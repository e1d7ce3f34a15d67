// What the primitives start with: extensions, and the types `Item` and `Quad`, which are unsigned
// and 32 bits wide unless FLOAT or LONG is defined.
//
// The primitives rely on what volten promises every safe kernel: shared memory starts as zero, a
// read past the end of a buffer gives zero, and such a write is dropped. Vectors are never used
// across the end.

#extension GL_EXT_control_flow_attributes : require

#ifdef SUBGROUPS
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#endif

#if defined(LONG) && defined(FLOAT)
#define Item double
#define Quad dvec4
#elif defined(LONG)
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#define Item uint64_t
#define Quad u64vec4
#elif defined(FLOAT)
#define Item float
#define Quad vec4
#else
#define Item uint
#define Quad uvec4
#endif

#ifdef LONG
#define ITEM_WORDS 2u
#else
#define ITEM_WORDS 1u
#endif
