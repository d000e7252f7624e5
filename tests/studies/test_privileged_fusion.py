from commands import Lab

import ordcore


def test_fusion_gets_the_privileged_features_and_its_plain_twin_does_not(tmp_path):
    section = {"datasets": ["simulated_noise"], "methods": ["plain", "FUSION"], "trials": 2}
    methods = {"plain": {"estimator": "ordcore.Fusion"}}
    lab = Lab.new(tmp_path, {"studies": ["privileged"], "privileged": section, "methods": methods})
    lab.run()
    results = ordcore.open_results(lab.out)
    taught, plain = (results.predictions(method=name) for name in ("FUSION", "plain"))
    # The two are the same estimator with the same seed, so only those features can set them apart.
    assert (taught.filter(like="p_") - plain.filter(like="p_").to_numpy()).abs().max(
        axis=None
    ) > 0.02
