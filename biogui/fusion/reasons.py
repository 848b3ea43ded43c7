"""The reasons for the outcome of an identification or a verification. None of them names a person."""

from biogui.messages import N_, MessageCode, _


class ReasonCode(MessageCode):
    """The values are the `reason_code` of the commands' JSON."""

    NO_SAMPLE = "no_sample", N_("No usable sample was given.")
    MULTIPLE_PEOPLE = "multiple_people", N_("The {traits} samples show more than one person.")
    INSTANCE_NOT_ENROLLED = (
        "instance_not_enrolled",
        N_("There is no match for this {traits}, but the person may have enrolled another one. Try that one."),
    )

    STRONG_EVIDENCE = "strong_evidence", N_("The evidence from the {traits} is strong.")
    EMPTY_GALLERY = "empty_gallery", N_("Nobody is enrolled yet.")
    NO_CANDIDATE = "no_candidate", N_("These samples match nobody who is enrolled.")
    TRAITS_NOT_ENROLLED = "traits_not_enrolled", N_("Nobody has enrolled the traits that were given.")
    UNSEARCHED_PEOPLE = "unsearched_people", N_("Nobody matches, but some people enrolled only other traits.")
    INSUFFICIENT_EVIDENCE = "insufficient_evidence", N_("The evidence is too thin to say either way.")
    TRAIT_CONFLICT = "trait_conflict", N_("The {traits} point to different people.")
    AMBIGUOUS_CANDIDATES = "ambiguous_candidates", N_("Two enrolled people match about equally well.")
    CONSENSUS_CONFLICT = "consensus_conflict", N_("The consensus and the evidence point to different people.")

    TRAIT_MISMATCH = "trait_mismatch", N_("The total passes, but there is a clear mismatch in the {traits}.")
    GOOD_SAMPLE_MISMATCH = (
        "good_sample_mismatch",
        N_("The {traits} matches, but a good sample of the {other_traits} does not."),
    )
    WEAK_TRAIT_ALONE = "weak_trait_alone", N_("The {traits} alone is never enough to identify someone.")
    SINGLE_TRAIT_MARGIN = "single_trait_margin", N_("The {traits} alone has to match more closely than this.")

    LIVENESS_FAILED = "liveness_failed", N_("The head turn did not pass: {failure}.")
    LIVENESS_NOT_CHECKED = "liveness_not_checked", N_("A head turn is required, and these samples are not from one.")

    ABOVE_THRESHOLD = "above_threshold", N_("The fused score is above the threshold.")
    CLAIM_MISMATCH = "claim_mismatch", N_("These samples do not match this person.")
    NO_COMMON_TRAIT = "no_common_trait", N_("This person enrolled only the {traits}.")
    BETTER_CANDIDATE = "better_candidate", N_("The score passes, but someone else who is enrolled matches much better.")
    TRAITS_DISAGREE = "traits_disagree", N_("The traits disagree.")
    BELOW_THRESHOLD = (
        "below_threshold",
        N_("The fused score is under the threshold, but the samples do not rule this person out."),
    )


class TraitNames(tuple[str, ...]):
    """A message parameter: trait names, which are formatted as a translated list."""

    def __str__(self) -> str:
        *leading_names, last_name = map(_, self)
        if not leading_names:
            return last_name
        return _("{items} and {last_item}").format(items=", ".join(leading_names), last_item=last_name)
