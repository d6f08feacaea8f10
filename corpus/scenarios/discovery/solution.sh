g() { screengauge godot "$@"; }
here=res://screengauge_sandbox

constant() { g engine constant "$1" "$2" | sed 's/.*"value": \([0-9]*\).*/\1/'; }
choice() { g engine class Label --search "$1" | sed "s/.*\"$2\": \([0-9]*\).*/\1/"; }
g scene new $here/notice.tscn Control Board
g node add . Notice Label 'text=Mind the gap' \
    autowrap_mode="$(constant TextServer AUTOWRAP_WORD_SMART)" \
    horizontal_alignment="$(choice horizontal_alignment Fill)" \
    vertical_alignment="$(choice vertical_alignment Bottom)" \
    text_overrun_behavior="$(constant TextServer OVERRUN_TRIM_WORD_ELLIPSIS)" \
    text_direction="$(constant Control TEXT_DIRECTION_RTL)" \
    mouse_filter="$(constant Control MOUSE_FILTER_PASS)" \
    mouse_default_cursor_shape="$(constant Control CURSOR_HELP)" \
    texture_filter="$(constant CanvasItem TEXTURE_FILTER_NEAREST_WITH_MIPMAPS)" \
    process_mode="$(constant Node PROCESS_MODE_WHEN_PAUSED)"
g scene save
