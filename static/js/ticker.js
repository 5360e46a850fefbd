// A worker's timer keeps its pace in a hidden tab, where a page's is slowed to once a minute.

setInterval(() => postMessage(null), 1000);
