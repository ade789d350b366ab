@template.parts.empty("No schedules", "A schedule starts a task repeatedly, and never has two runs at once.", "pumphouse schedule add tick --every 60s -- date")
