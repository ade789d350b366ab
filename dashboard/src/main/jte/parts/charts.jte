@import dev.pumphouse.dashboard.view.ChartSample
@import dev.pumphouse.dashboard.view.Charts
@import dev.pumphouse.dashboard.view.NumberFormats
@param Charts charts
<section class="card" id="throughput">
  <header>
    <h2>Throughput <small>tasks per second</small></h2>
    <div class="legend"><span class="good">completed</span><span class="bad">failed</span></div>
  </header>
  !{double axisMax = charts.getRateAxisMax();}
  @template.parts.chart(label = "Tasks that ended per second", axisMax = axisMax, range = charts.range(), content = @`
    @for(int column = 0; column < Charts.COLUMNS; column++)
      !{ChartSample sample = charts.samples().get(column);}
      @if(sample.observed())
        !{double completedHeight = 100 * sample.completedPerSecond() / axisMax;}
        !{double failedHeight = 100 * sample.failedPerSecond() / axisMax;}
        <g id="rate-${sample.from()}" transform="translate(${column})">
          <title>${NumberFormats.formatTimeOfDay(sample.from())}: ${NumberFormats.formatCompact(sample.completedPerSecond())} completed and ${NumberFormats.formatCompact(sample.failedPerSecond())} failed per second</title>
          <rect class="hover" width="1" height="100"></rect>
          <rect class="good" x="0.14" width="0.72" y="${NumberFormats.formatCoordinate(100 - completedHeight)}" height="${NumberFormats.formatCoordinate(completedHeight)}"></rect>
          <rect class="bad" x="0.14" width="0.72" y="${NumberFormats.formatCoordinate(100 - completedHeight - failedHeight)}" height="${NumberFormats.formatCoordinate(failedHeight)}"></rect>
        </g>
      @endif
    @endfor
  `)
</section>
<section class="card" id="queue">
  <header><h2>Queue <small>tasks waiting</small></h2></header>
  @template.parts.chart(label = "Tasks waiting", axisMax = charts.getQueueAxisMax(), range = charts.range(), content = @`
    <path class="area" d="${charts.buildQueuePath(true)}"></path>
    <path class="line" d="${charts.buildQueuePath(false)}"></path>
    @for(int column = 0; column < Charts.COLUMNS; column++)
      !{ChartSample sample = charts.samples().get(column);}
      @if(sample.observed())
        <g id="queued-${sample.from()}" transform="translate(${column})">
          <title>${NumberFormats.formatTimeOfDay(sample.from())}: ${NumberFormats.formatCount(sample.queued())} queued</title>
          <rect class="hover" width="1" height="100"></rect>
        </g>
      @endif
    @endfor
  `)
</section>
