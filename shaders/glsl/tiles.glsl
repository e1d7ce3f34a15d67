// Gives each workgroup a tile of the input, and declares the parameters: these, and the includer's
// PARAMS. Binding 7 is `state`, through which tiles hear of each other.

layout(push_constant) uniform Params {
    uint len;
    // The tile of the dispatch's first workgroup, unless `ticketed`.
    uint first_tile;
#ifdef SUBGROUPS
    // Unless 0, workgroups take tiles in the order in which they start.
    uint ticketed;
    // How often a thread asks in vain for another tile's result before it does that work itself.
    uint patience;
#else
    // Unless 0, this dispatch only leaves each tile's total in `state`.
    uint counting;
#endif
    PARAMS
};

#ifdef SUBGROUPS

layout(binding = 7) coherent buffer State { uint state[]; };

// Each word says by itself whether it is ready, so no access needs ordering with another.
uint peek(uint at) {
    return atomicLoad(state[at], gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

void post(uint at, uint word) {
    atomicStore(state[at], word, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

shared uint ticket;
// Zero between calls of `group_max`, the first of which must follow a barrier.
shared uint greatest;

// `counter` is the word of `state` that counts the tickets.
uint take_tile(uint counter) {
    if (gl_LocalInvocationIndex == 0u) greatest = 0u;
    if (ticketed == 0u) return first_tile + gl_WorkGroupID.x;
    if (gl_LocalInvocationIndex == 0u) ticket = atomicAdd(state[counter], 1u);
    barrier();
    return ticket;
}

// The greatest `value` in the workgroup. It is quick when all are 0, and is a barrier.
uint group_max(uint value) {
    if (value != 0u) atomicMax(greatest, value);
    barrier();
    uint found = greatest;
    barrier();
    if (found != 0u) {
        if (gl_LocalInvocationIndex == 0u) greatest = 0u;
        barrier();
    }
    return found;
}

#else

layout(binding = 7) buffer State { uint state[]; };

uint take_tile(uint counter) { return first_tile + gl_WorkGroupID.x; }

#endif
