/* A node's life, and finding its peers. */
#include "nodes/node.h"

#include "nodes/ports.h"
#include "rpc/shared.h"

#include <assert.h>

static node_observer *observer_of(const node *self)
{
    return self->cluster->observer;
}

static void report_role(node *self)
{
    if (self->group->role->traits & ROLE_MASTER)
        observer_of(self)->role_changed(observer_of(self), self);
}

void node_log_address(node *self, const char *what, size_t port_index)
{
    rpc_address address = self->addresses[port_index];
    rpc_log(&self->host, RPC_LOG_INFO, "%s %s:%u for Hadoop's port %u", what,
            rpc_ip_text(address.ip).text, address.port, node_port(self, port_index));
}

void node_start(node *self)
{
    if (self->state || self->group->addresses)
        return;
    self->boots++;
    self->files_at_start = self->files;
    self->guard = NULL;
    self->active = node_starts_active(self);
    for (size_t i = 0; i < NODE_MAX_PORTS; i++)
        if (self->addresses[i].port)
            node_log_address(self, "has the address", i);
    self->state = self->group->role->start(self);
    report_role(self);
}

static void start_now(void *self)
{
    node_start(self);
}

void node_restart(node *self)
{
    rpc_loop *loop = self->host.loop;
    if (self->state)
        return;
    rpc_loop_cancel(loop, &self->fate);
    self->fate = rpc_loop_at(loop, loop->now_ns + self->group->startup_ns, start_now, self);
}

void node_crash(node *self, rpc_death death)
{
    rpc_loop_cancel(self->host.loop, &self->fate);
    if (!self->state)
        return;
    rpc_log(&self->host, RPC_LOG_WARN, "died");
    if (self->group->role->before_crash)
        self->group->role->before_crash(self->state);
    self->state = NULL;
    self->guard = NULL;
    self->active = self->observer = false;
    observer_of(self)->node_died(observer_of(self), self);
    report_role(self);
    rpc_host_sweep(&self->host, death);
}

size_t node_shut_down(node *self)
{
    /* A halted process stopped in the middle of something, so it cannot tidy up. */
    bool is_clean = self->state && !self->host.halted;
    if (is_clean) {
        self->group->role->stop(self->state);
        rpc_free(self->guard);
    }
    size_t left = rpc_host_sweep(&self->host, RPC_DEATH_PROCESS);
    rpc_heap_sweep(&self->disk);
    return is_clean ? left : 0;
}

static void crash_now(void *self)
{
    node_crash(self, RPC_DEATH_PROCESS);
}

void node_exit(node *self)
{
    if (!self->state || self->host.halted)
        return;
    rpc_host_halt(&self->host);
    self->fate = rpc_loop_at(self->host.loop, rpc_now_ns(&self->host), crash_now, self);
}

void node_note(node *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = rpc_arena_vformat(rpc_scratch(&self->host), format, arguments);
    va_end(arguments);
    rpc_log(&self->host, RPC_LOG_WARN, "%s", text);
    observer_of(self)->note(observer_of(self), self, text);
}

const char *node_role_name(const node *self)
{
    return self->active ? "active" : self->observer ? "observer" : "standby";
}

static void announce_role(node *self)
{
    rpc_log(&self->host, RPC_LOG_WARN, "is now %s", node_role_name(self));
    if (self->state)
        report_role(self);
}

void node_set_active(node *self, bool active)
{
    if (self->active == active)
        return;
    self->active = active;
    self->active_since_ns = rpc_now_ns(&self->host);
    announce_role(self);
}

void node_set_observer(node *self, bool observer)
{
    if (self->observer == observer)
        return;
    self->observer = observer;
    announce_role(self);
}

void node_transition_at_once(node *master, master_transition change, rpc_callback *done,
                             void *context)
{
    node *deposed = change == TRANSITION_TAKE_OVER ? node_active_in(master, master->group) : NULL;
    if (master->state && !master->host.freezes && !(deposed && deposed->host.freezes)) {
        if (deposed && deposed != master)
            node_set_active(deposed, false);
        node_set_active(master, change != TRANSITION_STANDBY);
    }
    rpc_loop_at(master->host.loop, rpc_now_ns(&master->host), done, context);
}

static const param_value *param_at(const node *self, size_t index, bool is_text)
{
    const role_param *declared = self->group->role->params;
    for (size_t i = 0; i <= index; i++)
        assert(declared && declared[i].name && "the role has no such parameter");
    assert((declared[index].type == PARAM_TEXT) == is_text && "the parameter has another type");
    return &self->group->params[index];
}

int64_t node_param(const node *self, size_t index)
{
    return param_at(self, index, false)->number;
}

const char *node_param_text(const node *self, size_t index)
{
    return param_at(self, index, true)->text;
}

char *node_share_text(node *self, const char *text)
{
    return (char *)rpc_share(self->host.loop, text, strlen(text) + 1);
}

void node_heartbeat_answered(node *self, int64_t sent_ns)
{
    assert(self->group->role->traits & ROLE_WORKER);
    observer_of(self)->heartbeat_answered(observer_of(self), self,
                                          rpc_now_ns(&self->host) - sent_ns);
}

int64_t node_heartbeat_gap_ns(node *self, int64_t interval_ns, bool *has_phase)
{
    if (*has_phase || self->boots > 1)
        return interval_ns;
    *has_phase = true;
    int64_t share_ns = interval_ns / self->group->count;
    return 1 + self->index * share_ns + rpc_random_below(&self->host.random, share_ns);
}

bool node_starts_active(const node *self)
{
    return (self->group->role->traits & ROLE_MASTER) && self->boots == 1 &&
           self->group->active == self->index;
}

node *node_at(const node *self, const node_group *group, uint32_t index)
{
    return &self->cluster->nodes[group->first_node + index];
}

node *node_find(const node *self, const node_role *role)
{
    const node_group *group = layout_find_role(self->cluster->layout, role);
    return group ? node_at(self, group, 0) : NULL;
}

node *node_named(const node *self, const char *name)
{
    uint32_t index;
    const node_group *group = layout_find_node(self->cluster->layout, name, &index);
    node *found = group ? node_at(self, group, index) : NULL;
    return found && strcmp(found->host.name, name) == 0 ? found : NULL;
}

node *node_helper(const node *self, const node_role *role)
{
    for (const node_group *group = layout_find_role(self->cluster->layout, role); group;
         group = group->next_of_role)
        if (group->owner == self->group)
            return node_at(self, group, self->index);
    return NULL;
}

node *node_active_in(const node *self, const node_group *group)
{
    node *latest = NULL;
    for (uint32_t i = 0; i < group->count; i++) {
        node *master = node_at(self, group, i);
        if (master->active && (!latest || master->active_since_ns > latest->active_since_ns))
            latest = master;
    }
    return latest;
}

uint16_t node_port(const node *self, size_t port_index)
{
    return group_port(self->group, self->cluster->nodes[self->host.machine].host.name, port_index);
}

rpc_endpoint node_endpoint(const node *server, size_t port_index)
{
    return (rpc_endpoint){server->addresses[port_index], server->host.name};
}
