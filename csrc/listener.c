#include "listener.h"

#include <stdlib.h>
#include <string.h>

Listener *listener_new(Framing framing, Layout layout, Weighting weighting, Tracking tracking, const float *emphasis) {
    Listener *self = aligned_alloc(_Alignof(Listener), sizeof *self + sizeof(float) * layout.bins * layout.lags);
    if (!self) return NULL;
    memset(self, 0, sizeof *self);
    intake_start(&self->intake, framing.hop, framing.factor, layout.window);
    gcc_phat_start(&self->gcc_phat, layout, weighting, emphasis, self->steering);
    self->tracker.tracking = tracking;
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
