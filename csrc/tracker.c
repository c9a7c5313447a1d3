#include "tracker.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "peaks.h"

enum { REMEMBERED_HOPS = 400 };
enum { STRIDES_WITH_ROOM = 3 }; /* a first guess may jump to the motors' delay, but it then stays there */
static const float LEAST_GAIN = 0.01f;
static const float SHIFT_ERROR = 0.25f;    /* of a predicted shift: the source may be high up, or near */
static const float STALE_TURN = 0.15f;     /* radians, after which an old bearing is no longer listed */
static const float QUICK_TURN = 0.005f;    /* radians a hop */
static const float MOTOR_MEMORY = 100;     /* hops */
static const float MOTOR_WIDTH = 1.5f;     /* lags */
static const float MOTOR_SHARE = 0.3f;     /* of the hops of quick turns: there may be two motors */
static const float SWEPT_KEEP = 0.98f;
static const float STRIDE = 2.0f;          /* lags */

#define EACH_TRACK(track) for (Track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)

INLINE bool is_young(const Tracker *self, const Track *track) { return (float)track->lived < self->tracking.youth; }

/* Moves a track to its map's peak. Where the peak is broad, delays that seem too long for the head are discounted. */
INLINE void locate(const Tracker *self, Track *track, Gate gate) {
    ALIGNED float posterior[MAX_LAGS], crests[MAX_LAGS];
    FOR_LANES(i, lane, self->lags) {
        float beyond = fabsf((float)i - middle(self)) / self->reach - self->tracking.edge_from;
        posterior[i] = track->map[i] - self->tracking.edge * larger(0, smaller(beyond, 0.3f));
    }
    raise_crests(self, posterior, crests);
    Peak peak = highest(self, crests, gate, 0);
    if (peak.index >= 0) track->lag = refine(posterior, self->lags, peak.index);
}

INLINE void predict(const Tracker *self, Track *track) {
    track->shift = track->mirrored = 0;
    if (fabsf(track->turned) < 1e-3f) return;
    float side = larger(-self->reach, smaller(track->lag - middle(self), self->reach));
    float ahead = sqrtf(larger(0, square(self->reach) - square(side)));
    float inward = side * (cosf(track->turned) - 1), across = ahead * sinf(track->turned);
    track->shift = inward - across;
    track->mirrored = inward + across;
}

/* The best evidence near where a track should be now, which after a turn is one of two places. */
INLINE float support(const Tracker *self, const Track *track, const float *evidence, Gate *gate) {
    const Tracking *t = &self->tracking;
    /* A first guess may be far out. But in a turn a hop replaces the map, and any echo in a wide gate would. */
    bool guessing = is_young(self, track) && self->swept < STALE_TURN;
    float best = -1, width = t->width * (guessing ? 1 + t->young_width : 1) + t->wander * track->age;
    for (int behind = 0; behind <= (track->shift != track->mirrored); behind++) {
        float shift = behind ? track->mirrored : track->shift;
        Gate tried = {track->lag + shift, width + SHIFT_ERROR * fabsf(shift)};
        float height = highest(self, evidence, tried, 0.5f).height;
        if (height > best) best = height, *gate = tried;
    }
    return best;
}

/* Adds a track's share of a hop to its map, which forgets as much as the hop tells: a murmur doesn't displace a
 * consonant. It forgets faster when the source or the head has moved. */
INLINE void absorb(Tracker *self, Track *track, const float *evidence, float share, float strength, Gate gate) {
    const Tracking *t = &self->tracking;
    float gain = share * (curvature(self, evidence, gate.centre) + t->bluntness * strength);
    float before = track->lag, shift = gate.centre - before;
    float crowding = gain * (1 + square(track->drift / t->drift_limit)) / t->map_capacity;
    float keep = 1 / ((1 + crowding) * (1 + square(2 * square(shift))));
    FOR_LANES(i, lane, self->lags) track->map[i] = keep * track->map[i] + share * evidence[i];
    track->mass = keep * track->mass + gain;
    float renewed = gain / track->mass;
    track->age *= 1 - renewed;
    track->turned *= 1 - renewed;
    locate(self, track, fabsf(shift) > 0.25f ? gate : anywhere(self));
    float surprise = larger(-2, smaller((track->lag - before) / renewed - shift, 2));
    track->drift += gain / (gain + 1 / t->drift_rate) * (surprise - track->drift);
    predict(self, track);
}

/* `away` is how far from the track the hop's evidence peaked. */
INLINE void note_activity(Tracker *self, Track *track, float voice, float share, float strength, float away) {
    const Tracking *t = &self->tracking;
    float fill = share * square(strength) / (square(strength) + square(t->knee));
    track->activity += (1 - t->activity_keep) * fill;
    track->lately += (1 - t->lately_keep) * fill / (1 + square(square(away / t->agreement)));
    track->hops += fill * (1 - (1 - t->voice_keep) * track->hops);
    track->voice += fill / track->hops * (voice - track->voice);
    track->strength += fill / track->hops * (strength - track->strength);
    if (share * self->recent[(int)(track->lag + 0.5f)] > t->audible) track->quiet = 0;
}

/* The known source that may have moved to `lag` unnoticed, by stepping aside or by being lost in a turn. */
INLINE Track *strayed_to(Tracker *self, float lag) {
    Track *nearest = NULL;
    float least = self->tracking.step + self->swept;
    EACH_TRACK(track) {
        if (!track->alive || !track->id) continue;
        float ahead = angle(self, track->lag + track->shift), behind = angle(self, track->lag + track->mirrored);
        float away = smaller(fabsf(angle(self, lag) - ahead), fabsf(angle(self, lag) - behind));
        if (away < least) least = away, nearest = track;
    }
    return nearest;
}

/* A track born while the motors ran gets an id once it outlasts them, outshouts them, or shifts as the head turns. */
INLINE void acquit(Tracker *self, Track *track, const Evidence *evidence, float gain) {
    if (fabsf(track->lag - track->mark) > STRIDE) {
        track->mark = track->lag;
        track->strides += gain > self->tracking.birth / 2; /* what leaks of the motors is weak, and wanders */
    }
    if ((evidence->motors || gain <= self->tracking.birth / 2) && track->strides < STRIDES_WITH_ROOM) return;
    Track *lost = strayed_to(self, track->lag + track->shift);
    track->id = lost ? lost->id : ++self->last_id;
    if (lost) lost->alive = false;
}

/* Divides the hop among the tracks and a stranger, who stands for echoes and sources not yet known. Returns the most
 * that any track explains. */
INLINE float attribute(Tracker *self, const Evidence *evidence) {
    const Tracking *t = &self->tracking;
    float strengths[MAX_TRACKS] = {0}, odds[MAX_TRACKS] = {0}, sum = t->stranger, explained = 0;
    Gate gates[MAX_TRACKS] = {{0, 0}};
    ALIGNED float crests[MAX_LAGS];
    raise_crests(self, evidence->by_lag, crests);
    Peak top = highest(self, crests, anywhere(self), 0);
    for (int i = 0; i < MAX_TRACKS; i++) {
        if (!self->tracks[i].alive) continue;
        strengths[i] = support(self, self->tracks + i, crests, gates + i);
        explained = larger(explained, strengths[i]);
        /* After a turn a hop replaces the map, so it must be strong. */
        if (strengths[i] > t->convincing * smaller(1, fabsf(gates[i].centre - self->tracks[i].lag)))
            sum += odds[i] = expf(t->sharpness * smaller(0, strengths[i] - top.height));
    }
    for (int i = 0; i < MAX_TRACKS; i++) {
        Track *track = self->tracks + i;
        float share = odds[i] / sum, gain = share * strengths[i];
        if (!track->alive || !(gain > LEAST_GAIN)) continue;
        if (fabsf(gates[i].centre - track->lag) > 1 && share < 0.5f) continue;
        absorb(self, track, evidence->by_lag, share, strengths[i], gates[i]);
        note_activity(self, track, evidence->voice, share, strengths[i], (float)top.index - gates[i].centre);
        if (!track->id) acquit(self, track, evidence, gain);
    }
    return explained;
}

/* A challenger must lead by more while a known source is sounding, as its echoes then come from everywhere. */
INLINE bool overcomes(const Tracker *self, const Track *track, Peak challenger) {
    const Tracking *t = &self->tracking;
    float away = (float)challenger.index - track->lag;
    return smaller(fabsf(away - track->shift), fabsf(away - track->mirrored)) >= t->separation &&
           challenger.height >= t->birth_margin + t->birth_rivalry * track->lately;
}

/* The place for a new track. It keeps the id of a source that has strayed there, or of a weak first guess that it
 * corrects. Else it takes a free place, or the least active one. */
INLINE Track *make_room(Tracker *self, float lag, float height, bool motors) {
    Track *slot = motors ? NULL : strayed_to(self, lag);
    if (slot) return slot;
    slot = self->tracks;
    EACH_TRACK(track) {
        bool weak = track->map[(int)(track->lag + 0.5f)] < self->tracking.overrule * height;
        if (track->alive && track->id && is_young(self, track) && weak && !motors) return track;
        if (slot->alive && (!track->alive || track->activity < slot->activity)) slot = track;
    }
    slot->id = 0;
    return slot;
}

INLINE void consider_birth(Tracker *self, const Evidence *evidence) {
    const Tracking *t = &self->tracking;
    Peak challenger = highest(self, self->challenge, anywhere(self), 0);
    if (challenger.index < 0 || challenger.height < t->birth_margin) return;
    float height = self->recent[challenger.index];
    float needed = t->birth * (1 - t->birth_voice * evidence->voice);
    if (height < needed || height < needed * (1 + t->birth_alias * ambiguity(self, self->recent, challenger.index)))
        return;
    EACH_TRACK(track) if (track->alive && !overcomes(self, track, challenger)) return;

    Track *track = make_room(self, (float)challenger.index, height, evidence->motors);
    long id = track->id || evidence->motors ? track->id : ++self->last_id;
    memset(track, 0, offsetof(Track, map));
    FOR_LANES(i, lane, self->lags) {
        track->map[i] = t->inherit * self->recent[i] + t->inherit_lead * self->challenge[i];
        self->challenge[i] = 0;
    }
    track->alive = true, track->id = id, track->lag = (float)challenger.index;
    locate(self, track, (Gate){track->lag, 1});
    track->mark = track->lag;
    track->mass = curvature(self, track->map, track->lag) + t->bluntness * track->map[challenger.index];
    track->strength = height / 2, track->voice = evidence->voice, track->hops = 1;
    track->activity = t->newborn, track->lately = 1 - t->lately_keep;
}

INLINE void grow_older(Tracker *self, Track *track, float turned) {
    const Tracking *t = &self->tracking;
    FOR_LANES(i, lane, self->lags) track->map[i] = t->map_keep * track->map[i] + TINY;
    track->mass = t->map_keep * track->mass + TINY;
    track->activity = t->activity_keep * track->activity + TINY;
    track->lately = t->lately_keep * track->lately + TINY;
    track->age++;
    track->lived += is_young(self, track);
    track->turned += turned;
    if (turned != 0) predict(self, track);
    track->alive = (float)++track->quiet < (track->id ? REMEMBERED_HOPS : t->hold);
}

/* Two tracks that meet become one, under the older id. */
INLINE void merge(Tracker *self) {
    EACH_TRACK(a)
        for (Track *b = self->tracks; a->id && a->alive && b < a; b++) {
            if (!b->alive || !b->id || fabsf(a->turned - b->turned) > STALE_TURN) continue;
            if (fabsf(a->lag - b->lag) >= self->tracking.separation) continue;
            Track *kept = a->mass > b->mass ? a : b, *dropped = kept == a ? b : a;
            kept->id = a->id < b->id ? a->id : b->id;
            kept->activity += dropped->activity;
            kept->quiet = a->quiet < b->quiet ? a->quiet : b->quiet;
            dropped->alive = false;
        }
}

/* A faint source stays listed for longer, as most of what it says is lost in the noise. A lone blip doesn't. */
INLINE bool is_listed(const Tracker *self, const Track *track) {
    if (!track->alive || !track->id || fabsf(track->turned) >= STALE_TURN) return false;
    float faintness = 1 / (1 + square(square(track->strength / self->tracking.faint)));
    float substance = square(track->mass) / (square(track->mass) + square(self->tracking.blip));
    return (float)track->quiet <= self->tracking.hold * (1 + 1.5f * faintness) * substance;
}

/* The most active comes first, and a voice before a clatter. */
INLINE void rank(Tracker *self) {
    float scores[MAX_TRACKS];
    self->count = 0;
    EACH_TRACK(track) {
        if (!is_listed(self, track)) continue;
        float score = track->activity * powf(track->voice, self->tracking.voice_power);
        int place = self->count++;
        for (; place && scores[place - 1] < score; place--)
            self->heard[place] = self->heard[place - 1], scores[place] = scores[place - 1];
        self->heard[place] = track, scores[place] = score;
    }
}

/* In a turn the room's sounds sweep through the lags, and the motors' stay put. A known source must not be mistaken
 * for them as it passes, or it would stay there too. */
INLINE bool is_motors(Tracker *self, const Evidence *evidence, float turned) {
    Peak top = highest(self, evidence->by_lag, anywhere(self), 0);
    if (top.index < 0) return false;
    if (fabsf(turned) > QUICK_TURN) {
        float weight = top.height / (top.height + self->tracking.knee) * (1 - evidence->voice);
        self->turn_hops = smaller(self->turn_hops + weight, MOTOR_MEMORY);
        FOR_LANES(i, lane, self->lags) {
            float there = fabsf((float)(i - top.index)) < MOTOR_WIDTH ? 1.0f : 0.0f;
            self->motors[i] += weight / (self->turn_hops + 2) * (there - self->motors[i] + TINY);
        }
    }
    return self->motors[top.index] > MOTOR_SHARE;
}

KERNEL void tracker_step(Tracker *self, const Evidence *evidence, float turned) {
    Tracking t = self->tracking;
    self->swept = SWEPT_KEEP * self->swept + fabsf(turned) + TINY;
    FOR_LANES(i, lane, self->lags) {
        self->recent[i] = t.recent_keep * self->recent[i] + TINY;
        self->challenge[i] = t.challenge_keep * self->challenge[i] + TINY;
    }
    EACH_TRACK(track) if (track->alive) grow_older(self, track, turned);
    if (evidence && !(evidence->motors && is_motors(self, evidence, turned))) {
        const float *by_lag = evidence->by_lag;
        FOR_LANES(i, lane, self->lags) self->recent[i] += by_lag[i];
        float to_beat = attribute(self, evidence) + t.challenge_toll;
        if (evidence->accord >= t.quorum) { /* a hiss that starts is loud and new, but comes from nowhere */
            FOR_LANES(i, lane, self->lags) self->challenge[i] = larger(0, self->challenge[i] + by_lag[i] - to_beat);
            consider_birth(self, evidence);
        }
        merge(self);
    }
    rank(self);
}

/* Near the longest delay, a little noise is many degrees and can only have come from further in. So a doubtful delay
 * there is drawn inward, unless it is too far out for noise to explain. */
float tracker_lag(const Tracker *self, const Track *track) {
    float doubt = self->tracking.caution / sqrtf(curvature(self, track->map, track->lag) + 0.01f);
    float side = track->lag - middle(self);
    float excess = larger(0, fabsf(side) - larger(self->reach - doubt, 0.9f * self->reach));
    return track->lag - copysignf(excess / (1 + square(square(excess / (self->tracking.explicable * doubt)))), side);
}

/* A logistic fit, on rendered scenes, to how much evidence there is, how sharp and how lone its peak is, and how far
 * 10 degrees moves a delay at that bearing. A delay at or past the longest says little about the angle. */
KERNEL float tracker_confidence(const Tracker *self, const Track *track) {
    float side = fabsf(track->lag - middle(self)) / self->reach;
    float ahead = square(self->reach) * larger(1 - square(side), 0.04f);
    float sharpness = (curvature(self, track->map, track->lag) + 0.02f) * ahead;
    float log_odds = 0.25f * logf(square(square(track->mass + 0.1f)) * sharpness) - 1.9f;
    log_odds -= 3 * ambiguity(self, track->map, (int)(track->lag + 0.5f)) + 10 * larger(0, smaller(side - 1, 0.3f));
    return 1 / (1 + expf(-log_odds));
}
