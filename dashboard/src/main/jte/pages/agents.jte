@import dev.pumphouse.dashboard.view.DisplayLabels
@import dev.pumphouse.dashboard.view.Links
@import dev.pumphouse.dashboard.view.NumberFormats
@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.dashboard.view.SlotOccupancy
@import dev.pumphouse.proto.AgentInfo
@import dev.pumphouse.proto.TaskInfo
@param PageContext context
@param SlotOccupancy slots
@template.layout(context = context, title = "Agents", content = @`
  <div class="heading">
    <div><h1>Agents</h1><p>${NumberFormats.formatCount(context.status().getAgentsCount(), "agent")}, with ${NumberFormats.formatCount(context.countConnectedSlots(), "slot")} connected</p></div>
  </div>
  @if(context.status().getAgentsCount() == 0)<section class="card">@template.parts.noAgents()</section>@endif
  @for(AgentInfo agent : context.status().getAgentsList())
    <section class="card" id="agent-${agent.getId()}">
      <header>
        <h2>${agent.getName()} @for(String label : agent.getLabelsList())<span class="tag">${label}</span> @endfor</h2>
        <span class="facts">
          @if(agent.getJavaVersion() != 0)<span class="muted">Java ${agent.getJavaVersion()}</span>@endif
          <span class="muted">${agent.getBusySlots()} of ${agent.getSlots()} busy</span>
          <span class="muted">${NumberFormats.formatCount(agent.getFinished())} finished</span>
          <span class="state ${DisplayLabels.getColorClass(agent)}">${DisplayLabels.getLabel(agent)}</span>
        </span>
      </header>
      @if(!agent.getQuarantineReason().isEmpty())<p class="reason error bad">This host cannot run tasks, and is probed until it can: ${agent.getQuarantineReason()}</p>@endif
      <div class="slots">
        @for(int slot = 0; slot < agent.getSlots(); slot++)
          !{TaskInfo task = slots.getTask(agent, slot);}
          @if(task == null)
            <div class="slot"><div class="line muted">Slot ${slot + 1}</div><span class="muted">${slots.isComplete() ? "Idle" : "Not listed"}</span></div>
          @else
            <div class="slot occupied">
              <div class="line muted"><span>Slot ${slot + 1}@if(task.getPid() != 0) · pid ${task.getPid()}@endif</span><span>${context.formatRunTime(task)}</span></div>
              <a class="name" href="${Links.getTaskUrl(task.getId())}">${DisplayLabels.truncate(task.getName())}</a>
              @if(task.hasProgress())@template.parts.meter(task.getProgress().getPercent(), 100)@endif
            </div>
          @endif
        @endfor
      </div>
    </section>
  @endfor
`)
