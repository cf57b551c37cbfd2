"""Writing and opening model files. The firmware's `Model` does all the decoding."""

from wayside.modelfile.classifier import Classifier, load
from wayside.modelfile.quantize import quantize
from wayside.modelfile.sections import with_sections

__all__ = ["Classifier", "load", "quantize", "with_sections"]
