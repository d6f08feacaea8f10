extends TabContainer
## A small trading game: buy and sell at a stall, light the road with what was bought, and reach the gate.

const PRICES := {"lantern": 6, "rope": 3, "oil": 2}
const ROAD := 4

var gold := 10
var bag := {"lantern": 0, "rope": 2, "oil": 0}
var place := 0
var hero := "Nobody"
var music := true

var _purse := Label.new()
var _sign := Label.new()
var _walker := ColorRect.new()


func _ready() -> void:
	_build_stall(_page("Stall"))
	_build_road(_page("Road"))
	_build_options(_page("Options"))
	_refresh()


func _unhandled_key_input(event: InputEvent) -> void:
	if current_tab == 1 and event.is_pressed() and not event.is_echo():
		_walk({KEY_D: 1, KEY_A: -1}.get(event.keycode, 0))


func _page(title: String) -> VBoxContainer:
	var page := VBoxContainer.new()
	page.name = title
	add_child(page)
	return page


func _button(parent: Node, text: String, pressed: Callable) -> void:
	var button := Button.new()
	button.text = text
	button.custom_minimum_size.x = 170
	button.pressed.connect(pressed)
	parent.add_child(button)


func _build_stall(page: VBoxContainer) -> void:
	page.add_child(_purse)
	for item: String in PRICES:
		var row := HBoxContainer.new()
		page.add_child(row)
		_button(row, "Buy %s" % item, _trade.bind(item, 1))
		_button(row, "Sell %s" % item, _trade.bind(item, -1))
		var price := Label.new()
		price.text = "%d gold" % PRICES[item]
		row.add_child(price)


func _build_road(page: VBoxContainer) -> void:
	page.add_child(_sign)
	var road := ColorRect.new()
	road.color = Color.DARK_SLATE_BLUE
	road.custom_minimum_size.y = 80
	page.add_child(road)
	_walker.color = Color.GOLD
	_walker.size = Vector2(40, 40)
	road.add_child(_walker)


func _build_options(page: VBoxContainer) -> void:
	var field := LineEdit.new()
	field.placeholder_text = "Your name"
	page.add_child(field)
	var box := CheckBox.new()
	box.text = "Music"
	box.button_pressed = music
	page.add_child(box)
	var apply := func() -> void:
		hero = field.text if field.text else hero
		music = box.button_pressed
		current_tab = 0
		_refresh()
	_button(page, "Apply", apply)


func _trade(item: String, count: int) -> void:
	if gold >= count * PRICES[item] and bag[item] + count >= 0:
		gold -= count * PRICES[item]
		bag[item] += count
	_refresh()


func _walk(by: int) -> void:
	var is_lit: bool = bag.lantern > 0 and bag.oil > 0
	place = clampi(place + by, 0, ROAD if is_lit else 2)
	_refresh()


func _refresh() -> void:
	_purse.text = "%s has %d gold, %d lantern, %d rope and %d oil" % [hero, gold, bag.lantern, bag.rope, bag.oil]
	_sign.text = "A and D walk. Past the bridge you need a lantern and oil.\nYou are at the %s." % [
		["market", "well", "bridge", "wood", "gate"][place]
	]
	_walker.position = Vector2(20 + 130 * place, 20)
