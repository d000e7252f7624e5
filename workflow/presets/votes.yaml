# Fusion against Bradley-Terry on people's real votes. These three sets are downloaded. The others
# under `columns` join `datasets` if `votes.folder` has their files; docs/datasets.md says how.
studies: [votes]

votes:
  datasets: [reading_level, lightfield, summaries]
  methods: [FUSION, BT]
  held_out: 0
  thin: [2]
  labels_for: {cow_lameness: 8}
  columns:
    argquality:
      text: [text]
      ignore: [topic, local_acceptability, appropriateness, arrangement, clarity, cogency, effectiveness, global_acceptability, global_relevance, global_sufficiency, reasonableness, local_relevance, credibility, emotional_appeal, sufficiency]
    cow_lameness: {}
    lightfield: {categorical: [scene, distortion]}
    movie_reviews: {text: [text]}
    rankme: {text: [text], ignore: [group, context]}
    summaries: {ignore: [group]}
