"""Notes each error of a programmer's that is raised in a hook's own code, even if the hook catches it."""
import sys


def trace(frame, event, argument):
    name = frame.f_code.co_filename
    if name.startswith((sys.prefix + "/lib", sys.base_prefix + "/lib", "<frozen")) or "-packages/" in name:
        return None
    frame.f_trace_lines = False
    if event == "exception" and issubclass(argument[0], (NameError, AttributeError, TypeError)):
        with open(__file__ + ".log", "a") as log:
            log.write("%s: %s (%s:%d)\n" % (argument[0].__name__, argument[1], name, frame.f_lineno))
    return trace


sys.settrace(trace)
