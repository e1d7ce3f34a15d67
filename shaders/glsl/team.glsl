// Numbers the THREADS threads of a workgroup by team and lane. A team is a full subgroup of 8 to 64
// threads with SUBGROUPS, and one thread without.

#ifdef SUBGROUPS
#define LANES gl_SubgroupSize
#define LANE gl_SubgroupInvocationID
#define TEAM gl_SubgroupID
#define MOST_TEAMS (THREADS / 8)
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
