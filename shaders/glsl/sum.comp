#version 450
// Each workgroup sums a span of `items`, or with DOT of their products with `factors`.
//
// volten: variant u32 SUBGROUPS
// volten: variant f32 FLOAT SUBGROUPS
// volten: variant u64 LONG SUBGROUPS
// volten: variant f64 LONG FLOAT SUBGROUPS
// volten: variant u32_portable
// volten: variant f32_portable FLOAT
// volten: variant u64_portable LONG
// volten: variant f64_portable LONG FLOAT
// volten: variant dot_u32 DOT SUBGROUPS
// volten: variant dot_f32 DOT FLOAT SUBGROUPS
// volten: variant dot_u64 DOT LONG SUBGROUPS
// volten: variant dot_f64 DOT LONG FLOAT SUBGROUPS
// volten: variant dot_u32_portable DOT
// volten: variant dot_f32_portable DOT FLOAT
// volten: variant dot_u64_portable DOT LONG
// volten: variant dot_f64_portable DOT LONG FLOAT

#include "prelude.glsl"

#ifdef SUBGROUPS
#define THREADS 256
#else
#define THREADS 128
#endif
#define Value Item

layout(binding = 2) writeonly buffer Sums { Item sums[]; };
layout(push_constant) uniform Params { uint len; uint span; };

#include "group.glsl"
#include "input.glsl"

#ifdef DOT
layout(binding = 1) readonly buffer Factors { Item factors[]; };
layout(binding = 1) readonly buffer FactorQuads { Quad factor_quads[]; };

Item product(uint at) { return load_item(at) * factors[at]; }
Quad products(uint at) { return load_quad(at) * factor_quads[at]; }
#define load_item product
#define load_quad products
#endif

Item sum = Item(0);

void visit(Item item, uint at) { sum = add(sum, item); }
void visit(Quad quad, uint at) { visit(add(add(quad.x, quad.y), add(quad.z, quad.w)), at); }

#include "span.glsl"

void main() {
    visit_span();
    Item total = group_sum(sum);
    if (THREAD == 0u) sums[gl_WorkGroupID.x] = total;
}
