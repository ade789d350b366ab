@template.parts.empty("No failures", "Tasks that do not complete are grouped here by their cause.")
