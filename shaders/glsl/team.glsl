// Numbers the THREADS threads of a workgroup by team and lane. A team is a full subgroup of 4 to 64
// threads with SUBGROUPS, and one thread without. The host asks for 8 or more, but a device may run
// fewer than it states, and LANES is then the real number.

#ifdef SUBGROUPS
#define LANES gl_SubgroupSize
#define LANE gl_SubgroupInvocationID
#define TEAM gl_SubgroupID
#define MOST_TEAMS (THREADS / 4)
#define team_barrier subgroupBarrier
#else
#define LANES 1u
#define LANE 0u
#define TEAM gl_LocalInvocationIndex
#define MOST_TEAMS THREADS
#define team_barrier()
#endif

#define TEAMS (THREADS / LANES)
#define THREAD (TEAM * LANES + LANE)

layout(local_size_x = THREADS) in;
