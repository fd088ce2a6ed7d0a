# arXiv:2606.18460: a network for one task. The four export together as one model.
preset: multipartau
network:
  tasks: [charge]
reweight_every_task: false
pcgrad: false
clip_norm: null
