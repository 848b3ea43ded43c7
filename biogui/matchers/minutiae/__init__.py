"""The fingerprint matcher: minutia pairing, non-rigid alignment, and a linear score over agreement features.

Non-mated scores are about 0.1 and rarely exceed 0.3. Mated scores are about 0.55.
"""

import numpy as np
from numpy.typing import NDArray

from biogui.formats.images import Image
from biogui.matchers.base import Matcher, ReferenceSet, Template
from biogui.matchers.minutiae.record import RECORD, build_record
from biogui.matchers.minutiae.scoring import MIN_SCORE, compare_records, compute_coarse_scores
from biogui.messages import _, ngettext
from biogui.traits import Sample
from biogui.traits.finger.drawing import draw_minutiae, draw_ridges

SHORTLIST_SIZE = 1000
"""The number of rows scored exactly. In a larger gallery, a coarse pass selects them."""


class MinutiaeMatcher(Matcher):
    version = "1"

    def create_template(self, sample: Sample) -> Template:
        return build_record(sample).view(np.uint8)

    def compare_probe(self, probe: Sample, references: ReferenceSet) -> NDArray[np.float32]:
        record, gallery = build_record(probe)[0], references.templates.view(RECORD)[:, 0]
        if len(gallery) <= SHORTLIST_SIZE:
            return compare_records(record, gallery)[0]
        shortlist = np.argpartition(compute_coarse_scores(record, gallery), -SHORTLIST_SIZE)[-SHORTLIST_SIZE:]
        scores = np.full(len(gallery), MIN_SCORE, np.float32)
        scores[shortlist] = compare_records(record, gallery[shortlist])[0]
        return scores

    def explain_comparison(self, probe: Sample, reference: Sample, references: ReferenceSet) -> dict[str, Image]:
        _scores, pairs = compare_records(build_record(probe)[0], build_record(reference))
        probe_pairs, reference_pairs = (
            {minutia: pair for pair, minutia in enumerate(indices)} for indices in pairs.T.tolist()
        )
        return {
            ngettext("{count} paired minutia", "{count} paired minutiae", len(pairs)).format(
                count=len(pairs)
            ): draw_minutiae(probe, probe_pairs),
            _("Their partners"): draw_minutiae(reference, reference_pairs),
            _("Probe's ridges"): draw_ridges(probe),
        }
