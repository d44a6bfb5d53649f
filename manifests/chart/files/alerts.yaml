groups: [{name: appsetd, rules: [{alert: AppsetdDown, expr: 'absent(up{job="appsetd"} == 1)'}]}]
