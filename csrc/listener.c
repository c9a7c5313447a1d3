#include "listener.h"

#include <stdlib.h>
#include <string.h>

Listener *listener_new(const Design *design) {
    Layout layout = design->layout;
    Listener *self = aligned_alloc(_Alignof(Listener), sizeof *self);
    if (!self) return NULL;
    memset(self, 0, sizeof *self);
    intake_start(&self->intake, design->framing.hop, design->framing.factor, layout.window);
    self->gcc_phat.noise.learning = design->learning;
    self->gcc_phat.trust.weighting = design->weighting;
    self->gcc_phat.trust.network = *design->network;
    gcc_phat_start(&self->gcc_phat, layout, design->emphasis);
    self->tracker.tracking = design->tracking;
    self->tracker.lags = layout.lags;
    self->tracker.reach = layout.reach;
    return self;
}

int listener_feed(Listener *self, const float *samples, long pairs) {
    int taken = intake_feed(&self->intake, samples, pairs);
    if (self->intake.filled == self->intake.hop) {
        bool usable = intake_advance(&self->intake);
        const Evidence *evidence = usable ? gcc_phat_analyse(&self->gcc_phat, self->intake.history, self->speed) : NULL;
        tracker_step(&self->tracker, evidence, self->turned);
        self->turned = 0;
    }
    return taken;
}
