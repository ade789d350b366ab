@template.parts.empty("No agent has joined", "Tasks wait in the queue until one does.", "pumphouse agent --ticket agent.ticket --data agent")
