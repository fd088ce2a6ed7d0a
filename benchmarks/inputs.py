"""Large inputs, made by repeating small ones, and the paper-size networks."""

import subprocess
from itertools import cycle

import torch
from taureco_export.graph import Combined, trace
from taureco_export.probes import probe_batch

from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.write.input_copy import InputCopy
from taureco.edm4hep.write.keep_and_drop import KeepAndDrop
from taureco.edm4hep.write.output import podio_output
from taureco.model import devices
from taureco.model.loading import as_graph, new_session
from taureco.model.spec import Spec
from taureco.training.checkpoint import Checkpoint, Header
from taureco.training.config import load_config
from taureco.training.networks.calibrated import Network


def repeated(paths, events, target, drop=()):
    """Concatenate the files basket by basket, as hadd does, until there are that many events."""
    if target.exists():
        return target
    files, done = [EventFile(path) for path in paths], 0
    with podio_output(target, target.name) as output:
        copy = InputCopy(output, KeepAndDrop(drop=drop))
        for file in cycle(files):
            count = min(file.size, events - done)
            copy.move(copy.begin(file, 0, count))
            copy.append(copy.encoded(0, count))
            done += count
            if done == events:
                break
        copy.finish()
    return target


def hadded(path, copies, target):
    """For an old file, which `repeated` would convert."""
    if not target.exists():
        subprocess.run(["hadd", "-fk", target, *[path] * copies], check=True, capture_output=True)
    return target


def as_rntuple(path, target):
    """The events alone, by ROOT's importer, which needs EDM4hep's dictionaries."""
    if not target.exists():
        importer = f'ROOT::Experimental::RNTupleImporter::Create("{path}", "events", "{target}")'
        code = f"{importer}->Import()"
        subprocess.run(["root", "-l", "-q", "-e", code], check=True, capture_output=True)
    return target


def paper_checkpoint(target):
    """MultiParTau with random weights, which run as fast as trained ones."""
    config = load_config("multipartau")
    spec = Spec(name=config.name, input=config.input, outputs=config.outputs)
    Checkpoint(Header(config=config, spec=spec), Network(config)).save(target)
    return target


def padded_paper_graph():
    """MultiParTau as its authors run it: one pass through the shared class blocks per task."""
    config = load_config("multipartau", overrides=["network.shared_class_blocks=false"])
    network = Network(config)
    for stack in network.core.stacks:
        stack.blocks, stack.norm = network.core.stacks[0].blocks, network.core.stacks[0].norm
    example = probe_batch(config.input, [20, 3])
    with torch.no_grad():
        graph = trace(Combined([network], list(example), config.outputs.names), example)
    return as_graph(new_session(graph.SerializeToString(), [devices.CPU])), config.input
