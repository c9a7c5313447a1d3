#include "trust.h"

#include <math.h>

static const float MOST_CLEARANCE = 1024, BAND_CAP = 16;

#define EACH(index, count) _Pragma("GCC unroll 16") for (int index = 0; index < (count); index++)

/* By its bits, since GCC would turn a comparison here into a branch, and then not vectorise. */
INLINE float positive(float x) { return float_of(bits_of(x) > 0 ? bits_of(x) : 0); }

/* A logarithm to base 2 that runs straight between the powers of two, as a float's bits do. */
INLINE float octaves(float ratio, float least, float most) {
    return (float)bits_of(smaller(larger(ratio, least), most)) * 0x1p-23f - 127;
}

void trust_start(Trust *self, int bins, float bin_hz, double bin_phase) {
    for (int k = 0; k < bins; k++) {
        self->cues[PITCH][k] = log2f((float)(k + 1) * bin_hz / 1000);
        self->cues[DIFFUSE][k] = (float)(sin((k + 1) * bin_phase) / ((k + 1) * bin_phase));
    }
    self->hop_cues[CONSTANT] = 1;
    self->hop_cues[BREADTH] = self->weighting.breadth;
}

/* The cues from a bin's own history. A turn can't wait for the next syllable, so it makes light of echoes.
 * Returns the hop's news. */
INLINE float describe_powers(Trust *self, const Spectrum *heard, const Noise *noise, bool moving) {
    Weighting w = self->weighting;
    const float *power = BINS(heard->power);
    float heed = moving ? w.echo_turning : 1, news[LANES] = {0}, now[LANES] = {0}, before[LANES] = {0};
    FOR_LANES(k, lane, heard->bins) {
        float around = power[k] + w.neighbours * (power[k - 1] + power[k + 1] - 2 * power[k]), inverse = 1 / around;
        float echo = self->echo[k], past = self->past[k], tail = self->tail[k], floor = noise->power[k];
        float over_floor = heard->emphasis[k] > 0 ? 1 / floor : 0, clearance = around * over_floor;
        float novelty = larger(0, 1 - w.over_echo * larger(heed * echo, floor) * inverse);
        self->around[k] = around;
        self->clearance.at[k] = smaller(clearance, BAND_CAP);
        self->gate[k] = heard->emphasis[k] * larger(0, 1 - w.over_noise * floor * inverse);
        self->cues[CLEARANCE][k] = octaves(clearance, 1, MOST_CLEARANCE);
        self->cues[ECHO][k] = octaves(heed * echo * inverse, 1 / 64.0f, 4);
        self->cues[PAST][k] = octaves(heed * past * inverse, 1 / 256.0f, 16);
        self->cues[TAIL][k] = octaves(heed * tail * inverse, 1 / 256.0f, 16);
        self->cues[NOVELTY][k] = novelty;
        self->cues[SPENT][k] = octaves(self->spent[k] + 0.01f, 0, 2);
        news[lane] += heard->emphasis[k] * novelty * novelty;
        now[lane] += smaller(clearance, 1e6f);
        before[lane] += smaller(heed * tail * over_floor, 1e6f);
    }
    self->hop_cues[NEWS] = octaves(total(news) + 0.1f, 0, 64);
    self->hop_cues[NEWS_BEFORE] = octaves(self->news + 0.1f, 0, 64);
    self->hop_cues[RISE] = octaves((total(now) + 1) / (total(before) + 1), 1 / 16.0f, 64);
    self->news += w.news_rate * (total(news) - self->news + FAINTEST);
    return total(news);
}

INLINE void describe_bands(Trust *self, int bins) {
    const float *clearance = BINS(self->clearance), *quartets = BINS(self->quartets);
    FOR_LANES(k, lane, bins + LANES)
        self->quartets.at[k] = (clearance[k - 3] + clearance[k - 2]) + (clearance[k - 1] + clearance[k]);
    FOR_LANES(k, lane, bins) {
        float band = (quartets[k - 5] + quartets[k - 1]) + (quartets[k + 3] + quartets[k + 7]);
        self->cues[BAND_CLEARANCE][k] = octaves(band, 8, 16 * BAND_CAP);
    }
}

INLINE void describe_phases(Trust *self, const Spectrum *heard, const Noise *noise) {
    FOR_LANES(k, lane, heard->bins) {
        self->cues[IMBALANCE][k] = octaves(1.01f - heard->balance[k], 0.01f, 2);
        self->cues[NOISE_FOCUS][k] = noise->re[k] * noise->re[k] + noise->im[k] * noise->im[k];
        self->cues[LIKE_NOISE][k] = heard->re[k] * noise->re[k] + heard->im[k] * noise->im[k];
        self->cues[LIKE_ECHO][k] = heard->re[k] * self->echo_re[k] + heard->im[k] * self->echo_im[k];
    }
}

/* The network, for each bin. */
INLINE void vote(Trust *self, const Spectrum *heard, const Noise *noise) {
    const Network *net = &self->network;
    float biases[UNITS] = {0}, weights[LANES] = {0}, lengths[LANES] = {0}, squares[LANES] = {0}, speech[LANES] = {0};
    float highest_root = sqrtf(self->weighting.most_weight);
    for (int cue = 0; cue < HOP_CUES; cue++)
        for (int unit = 0; unit < UNITS; unit++) biases[unit] += net->from_hop[cue][unit] * self->hop_cues[cue];
    FOR_LANES(k, lane, heard->bins) {
        float sums[UNITS], says[VERDICTS];
        EACH(unit, UNITS) sums[unit] = biases[unit];
        EACH(cue, BIN_CUES) EACH(unit, UNITS) sums[unit] += net->from_bin[cue][unit] * self->cues[cue][k];
        EACH(verdict, VERDICTS) says[verdict] = net->to_verdict[verdict][UNITS];
        EACH(unit, UNITS)
            EACH(verdict, VERDICTS) says[verdict] += net->to_verdict[verdict][unit] * positive(sums[unit]);

        float root = smaller(positive(says[WEIGHT]), highest_root), weight = self->gate[k] * root * root;
        float pull_re = says[LESS_NOISE] * noise->re[k] + says[LESS_ECHO] * self->echo_re[k];
        float pull_im = says[LESS_NOISE] * noise->im[k] + says[LESS_ECHO] * self->echo_im[k];
        self->vote_re[k] = weight * (heard->re[k] - pull_re - says[LESS_DIFFUSE] * self->cues[DIFFUSE][k]);
        self->vote_im[k] = weight * (heard->im[k] - pull_im);
        weights[lane] += weight;
        lengths[lane] += sqrtf(self->vote_re[k] * self->vote_re[k] + self->vote_im[k] * self->vote_im[k]);
        squares[lane] += weight * weight;
        speech[lane] += weight * says[SPEECH];
    }
    self->turnout = total(lengths), self->energy = total(squares);
    self->voice = 1 / (1 + expf(-total(speech) / (total(weights) + 1)));
}

INLINE void remember(Trust *self, const Spectrum *heard, const Noise *noise, bool moving) {
    Weighting w = self->weighting;
    float share = 1.0f / (float)noise->room.hops;
    float tail_rate = larger(w.tail_rate, share), echo_rise = larger(w.echo_rise, share);
    FOR_LANES(k, lane, heard->bins) {
        float around = self->around[k], echo = self->echo[k], past = self->past[k];
        float rate = around > echo ? echo_rise : w.echo_fall, next = echo + rate * (around - echo);
        float renewed = rate * around / next, keep = moving ? 0 : 1 - renewed;
        self->echo[k] = next;
        self->echo_re[k] = keep * self->echo_re[k] + renewed * heard->re[k] + FAINTEST;
        self->echo_im[k] = keep * self->echo_im[k] + renewed * heard->im[k] + FAINTEST;
        self->past[k] += (echo > past ? w.past_rise : w.past_fall) * (echo - past);
        self->tail[k] += tail_rate * (around - self->tail[k]);
        self->spent[k] += w.news_rate * (self->cues[NOVELTY][k] - self->spent[k] + FAINTEST);
    }
}

KERNEL void trust_weigh(Trust *self, const Spectrum *heard, const Noise *noise, bool moving) {
    if (describe_powers(self, heard, noise, moving) >= self->weighting.least_news) {
        describe_bands(self, heard->bins);
        describe_phases(self, heard, noise);
        vote(self, heard, noise);
    } else {
        FOR_LANES(k, lane, heard->bins) self->gate[k] = 0;
        self->energy = 0;
    }
    remember(self, heard, noise, moving);
}
