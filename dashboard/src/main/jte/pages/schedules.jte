@import dev.pumphouse.dashboard.view.PageContext
@import dev.pumphouse.proto.ScheduleInfo
@import java.util.List
@param PageContext context
@param List<ScheduleInfo> schedules
@template.layout(context = context, title = "Schedules", content = @`
  <div class="heading"><div><h1>Schedules</h1><p>Tasks that the coordinator starts by the clock</p></div></div>
  <section class="card" id="schedules">@template.parts.schedules(context, schedules, 1000, true)</section>
`)
